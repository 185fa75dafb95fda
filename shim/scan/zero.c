#include "scan/zero.h"

#include <string.h>
#include <sys/mman.h>

#include "base/host.h"
#include "scan/pages.h"
#include "scan/sentinels.h"

/* From this size on, MADV_DONTNEED is quicker than reading the pages. */
enum {
    DROP_PAGES_BYTES = 1 << 20
};

/* Past so many, the padding lies in pages that nothing touches. */
enum {
    SIZE_CLASSES_MAX = 96
};

_Atomic bool scanning;
_Atomic size_t scan_padded_max;
static size_t allowed_padded_max;

static uint8_t size_classes[SIZE_CLASSES_MAX * VARINT_MAX];
static size_t size_classes_bytes;

void scan_turn_on(struct lane *lane)
{
    if (scanning || host.sample_bytes || atomic_exchange(&scanning, true))
        return;
    scan_padded_max = allowed_padded_max;
    NOTE(lane, .type = NOTE_SCAN_ON);
}

void scan_allow_padding(size_t (*rounded)(size_t size, int flags))
{
    allowed_padded_max = SIZE_MAX / 4;
    scan_padded_max = scanning ? allowed_padded_max : 0;
    size_t size = 0;
    for (int i = 0; rounded && i < SIZE_CLASSES_MAX && (size = rounded(size + 1, 0)); i++)
        size_classes_bytes = varint_put(size_classes + size_classes_bytes, size) - size_classes;
}

void scan_note_size_classes(struct lane *lane)
{
    if (size_classes_bytes)
        NOTE(lane, NOTE_SIZE_CLASSES, .bytes = size_classes, .size = size_classes_bytes);
}

/* Consecutive hits of one sentinel make one note. */
struct erasure {
    struct lane *lane;
    uintptr_t searched, first;
    uint64_t sentinel, count;
};

static void note_erased(struct erasure *erasure)
{
    if (erasure->count)
        NOTE(erasure->lane, NOTE_ERASED,
             .numbers = {erasure->sentinel, erasure->first, erasure->count});
    erasure->count = 0;
}

static void on_hit(void *context, uint32_t sentinel, size_t offset)
{
    struct erasure *erasure = context;
    if (sentinel != erasure->sentinel)
        note_erased(erasure);
    erasure->sentinel = sentinel;
    erasure->first = erasure->count++ ? erasure->first : erasure->searched + offset;
}

/* Includes hits that only overlap the span, but reads no page outside it, which may be unmapped. */
static void find_erased(struct lane *lane, const struct search *search, struct span span)
{
    size_t before = span.start - page_down(span.start), after = page_up(span.end) - span.end;
    before = before < search->longest ? before : search->longest - 1;
    after = after < search->longest ? after : search->longest - 1;
    struct erasure erasure = {lane, .searched = span.start - before};
    search_run_unpadded(search, &(struct haystack){.bytes = (const uint8_t *)erasure.searched,
                                                   .size = span.end + after - erasure.searched,
                                                   .searched = before,
                                                   .unsearched = after,
                                                   .found = on_hit,
                                                   .context = &erasure});
    note_erased(&erasure);
}

/* Searches only the touched pages: most large blocks are fresh from the kernel, and have few. */
static NOINLINE void find_erased_in_pages(struct lane *lane, const struct search *search,
                                          struct span span)
{
    uint64_t entries[64], mask = signals_block(); /* A handler must not see the descriptor. */
    struct pages pages = pages_open(entries, COUNT_OF(entries));
    while (span.start < span.end) {
        struct span run = pages_next_run(&pages, span, BACKING_ANONYMOUS);
        if (run.start < run.end)
            find_erased(lane, search, run);
        span.start = run.end;
    }
    pages_close(&pages);
    signals_restore(mask);
}

/* Reading a fresh page maps the kernel's shared page of zeros, which is not resident. */
static void zero_dirty_pages(char *start, const char *end)
{
    while (start < end) {
        size_t size = page_down((uintptr_t)start) + page_bytes() - (uintptr_t)start;
        size = size < (size_t)(end - start) ? size : (size_t)(end - start);
        if (*start || memcmp(start, start + 1, size - 1) != 0)
            memset(start, 0, size);
        start += size;
    }
}

static NOINLINE void search_and_zero(struct lane *lane, char *start, size_t size)
{
    char *end = start + size;
    const struct search *search = sentinels_search;
    if (search)
        (size < DROP_PAGES_BYTES ? find_erased : find_erased_in_pages)(
            lane, search, (struct span){(uintptr_t)start, (uintptr_t)end});
    if (likely(size <= PAGE_BYTES_MIN)) {
        memset(start, 0, size);
        return;
    }
    /* Start on an odd page. For huge pages the kernel then refuses the call, where otherwise it
     * would round the end of the range. */
    char *first = (char *)(page_up((uintptr_t)start) | page_bytes());
    char *last = (char *)page_down((uintptr_t)end);
    if (size >= DROP_PAGES_BYTES && SYS(SYS_madvise, first, last - first, MADV_DONTNEED) == 0) {
        zero_dirty_pages(start, first);
        start = last;
    }
    zero_dirty_pages(start, end);
}

/* Most blocks are small, and most runs have no sentinel. That case saves no register. */
void scan_zero(struct lane *lane, char *start, size_t size)
{
    if (likely(size <= PAGE_BYTES_MIN && !sentinels_search))
        memset(start, 0, size);
    else
        search_and_zero(lane, start, size);
}
