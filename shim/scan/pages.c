#include "scan/pages.h"

#include <linux/ioctl.h>
#include <sys/uio.h>

enum {
    NOT_OPENED = -EAGAIN
};

/* PAGEMAP_SCAN, from Linux 6.7, which skips an untouched terabyte in one call. */
struct scan_request {
    uint64_t size, flags, start, end, walk_end, runs, run_count, max_pages;
    uint64_t inverted, required, any_of, returned;
};

struct scan_run {
    uint64_t start, end, categories;
};

#define SCAN_IOCTL _IOWR('f', 16, struct scan_request)
enum {
    SCAN_PRESENT = 1 << 3,
    SCAN_SWAPPED = 1 << 4,
    SCAN_ZERO_PAGE = 1 << 5
};

#define PAGEMAP_PRESENT (UINT64_C(1) << 63)
#define PAGEMAP_EXCLUSIVE (UINT64_C(1) << 56)

struct pages pages_open(uint64_t *entries, size_t capacity)
{
    return (struct pages){entries, capacity, .tid = (int)SYS(SYS_gettid),
                          .pagemap = sys_open("/proc/thread-self/pagemap", O_RDONLY),
                          .memory = NOT_OPENED};
}

void pages_close(struct pages *pages)
{
    if (pages->pagemap >= 0)
        SYS(SYS_close, pages->pagemap);
    if (pages->memory >= 0)
        SYS(SYS_close, pages->memory);
}

static bool scan_for_run(struct pages *pages, struct span span, uint64_t any_of, struct span *run)
{
    struct scan_run found = {span.end, span.end, 0};
    struct scan_request request = {.size = sizeof request,
                                   .start = span.start,
                                   .end = span.end,
                                   .runs = (uintptr_t)&found,
                                   .run_count = 1,
                                   .any_of = any_of};
    pages->no_scans = pages->no_scans || SYS(SYS_ioctl, pages->pagemap, SCAN_IOCTL, &request) < 0;
    *run = (struct span){found.start, found.end};
    return !pages->no_scans;
}

/* Both fill the caller's buffer: with a word for each page, and with a byte. */
static bool read_pagemap(const struct pages *pages, uintptr_t start, size_t count)
{
    size_t size = count * sizeof *pages->entries;
    return SYS(SYS_pread64, pages->pagemap, pages->entries, size,
               start / page_bytes() * sizeof *pages->entries) == (long)size;
}

static bool read_mincore(const struct pages *pages, uintptr_t start, size_t count)
{
    return pages->may_use_mincore &&
           SYS(SYS_mincore, start, count * page_bytes(), pages->entries) == 0;
}

/* A byte for each page, whose low bit is set if the page is in use or the kernel will not say. */
static const uint8_t *read_residency(const struct pages *pages, uintptr_t start, size_t count,
                                     enum backing backing)
{
    uint8_t *used = (uint8_t *)pages->entries;
    if (backing >= BACKING_FILE && read_mincore(pages, start, count))
        return used;
    bool known = read_pagemap(pages, start, count);
    for (size_t i = 0; i < count; i++)
        used[i] = !known || pages->entries[i] >> 62; /* present or swapped */
    return used;
}

static struct span read_for_run(const struct pages *pages, struct span span, enum backing backing)
{
    /* Batches start small, or memory with many short runs would be queried again and again. */
    size_t batch = 32;
    for (uintptr_t start = span.start; start < span.end;) {
        size_t left = (span.end - start) / page_bytes(), count = left < batch ? left : batch;
        const uint8_t *used = read_residency(pages, start, count, backing);
        size_t first = 0;
        while (first < count && !(used[first] & 1))
            first++;
        size_t end = first;
        while (end < count && used[end] & 1)
            end++;
        if (first < count)
            return (struct span){start + first * page_bytes(), start + end * page_bytes()};
        start += count * page_bytes();
        batch *= batch < pages->capacity ? 2 : 1;
    }
    return (struct span){span.end, span.end};
}

struct span pages_next_run(struct pages *pages, struct span span, enum backing backing)
{
    if (backing == BACKING_MODULE)
        return span;
    struct span whole = {page_down(span.start), page_up(span.end)}, run = {span.end, span.end};
    if (backing >= BACKING_FILE || (backing == BACKING_ANONYMOUS &&
                                    !scan_for_run(pages, whole, SCAN_PRESENT | SCAN_SWAPPED, &run)))
        run = read_for_run(pages, whole, backing);
    run.start = run.start < span.start ? span.start : run.start > span.end ? span.end : run.start;
    run.end = run.end > span.end ? span.end : run.end;
    return run;
}

/* A guard page looks swapped out, but cannot be read. Every kernel with them has PAGEMAP_SCAN. */
uintptr_t pages_next_guard(struct pages *pages, struct span span)
{
    for (struct span run; span.start < span.end && scan_for_run(pages, span, SCAN_SWAPPED, &run);
         span.start = run.end)
        for (uintptr_t page = run.start; page < run.end; page += page_bytes())
            if (!sys_readable(page))
                return page;
    return span.end;
}

/* Returns how far it has got, which is short of the end if the kernel refuses. */
static uintptr_t scan_for_resident(struct pages *pages, struct span span, run_callback *visit)
{
    struct scan_run *runs = (struct scan_run *)pages->entries;
    while (span.start < span.end && !pages->no_scans) {
        struct scan_request request = {.size = sizeof request,
                                       .start = span.start,
                                       .end = span.end,
                                       .runs = (uintptr_t)runs,
                                       .run_count =
                                           pages->capacity * sizeof *pages->entries / sizeof *runs,
                                       .inverted = SCAN_ZERO_PAGE,
                                       .required = SCAN_PRESENT | SCAN_ZERO_PAGE};
        long count = SYS(SYS_ioctl, pages->pagemap, SCAN_IOCTL, &request);
        pages->no_scans = count < 0;
        for (long i = 0; i < count; i++)
            if (!visit((struct span){runs[i].start, runs[i].end}))
                return span.end;
        if (count >= 0)
            span.start = (uint64_t)count < request.run_count ? span.end : runs[count - 1].end;
    }
    return span.start;
}

/* A page that was only read is the kernel's page of zeros, which is present and in no RSS. Here
 * it shows only by not being exclusive, and mincore cannot tell it at all. */
static const uint8_t *read_resident(const struct pages *pages, uintptr_t start, size_t count,
                                    bool shares_pages)
{
    uint8_t *resident = (uint8_t *)pages->entries;
    if (!read_pagemap(pages, start, count))
        return read_mincore(pages, start, count) ? resident : NULL;
    uint64_t wanted = PAGEMAP_PRESENT | (shares_pages ? 0 : PAGEMAP_EXCLUSIVE);
    for (size_t i = 0; i < count; i++)
        resident[i] = (pages->entries[i] & wanted) == wanted;
    return resident;
}

void pages_each_resident(struct pages *pages, struct span span, bool shares_pages,
                         run_callback *visit)
{
    for (uintptr_t page = scan_for_resident(pages, span, visit); page < span.end;) {
        size_t left = (span.end - page) / page_bytes();
        size_t count = left < pages->capacity ? left : pages->capacity;
        const uint8_t *resident = count ? read_resident(pages, page, count, shares_pages) : NULL;
        if (!resident)
            return;
        for (size_t i = 0; i < count; i++, page += page_bytes())
            if (resident[i] & 1 && !visit((struct span){page, page + page_bytes()}))
                return;
    }
}

size_t pages_read(struct pages *pages, uintptr_t address, void *buffer, size_t size)
{
    long done = 0;
    if (!pages->no_bulk_reads) {
        struct iovec local = {buffer, size}, remote = {(void *)address, size};
        done = SYS(SYS_process_vm_readv, pages->tid, &local, 1, &remote, 1, 0);
        /* Some sandboxes refuse the call, even for a process's own memory. */
        pages->no_bulk_reads = done < 0 && done != -EFAULT;
    }
    if (pages->no_bulk_reads) {
        if (pages->memory == NOT_OPENED)
            pages->memory = sys_open("/proc/thread-self/mem", O_RDONLY);
        done = SYS(SYS_pread64, pages->memory, buffer, size, address);
    }
    return done < 0 ? 0 : done;
}
