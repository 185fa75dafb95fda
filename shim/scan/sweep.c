#include "scan/sweep.h"

#include "base/host.h"
#include "base/proc.h"
#include "scan/kernel.h"
#include "scan/python_objects.h"
#include "scan/resident.h"
#include "scan/sentinels.h"
#include "scan/variables.h"
#include "scan/vtables.h"
#include "writer/wanted.h"

enum {
    WINDOW_BYTES = 64 << 10,
    BATCH_PAGES = 2048,
    /* How much of mapped files to read if the kernel cannot say which pages are in memory. */
    BLIND_READ_BYTES = 32 << 20
};

_Static_assert(WINDOW_BYTES % PAGE_BYTES_MAX == 0, "a window must reach the end of a page");

/* Collects pairs of numbers until they fill a note. Each note's steps start from 0. */
struct batch {
    enum note_type type;
    uint8_t *end;
    uintptr_t address, target;
    uint8_t bytes[NOTE_BYTES_MAX];
};

static struct {
    struct lane *lane;
    const struct regions *regions;
    struct pages pages;
    const struct search *search; /* or null */
    struct batch hits, pointers, vtables;
    bool for_types, for_python;
    const struct region *with_variables; /* the region that is being read, if it has any */
    uintptr_t block_alignment;           /* in that region; 0 if no block can start there */
    struct span unread;
    enum unread_kind unread_kind;
    size_t blind_bytes_left;
    bool read_any;
    /* For unaligned pointers: the last word read, its end, and where the contiguous bytes began. */
    uintptr_t last_word, last_word_end, run_start;
    uint64_t page_entries[BATCH_PAGES];
    /* A sentinel may straddle two windows, so the end of the last is copied in front. */
    uintptr_t window_address;
    size_t carried;
    _Alignas(64) uint8_t carry[SENTINEL_BYTES_MAX];
    uint8_t window[WINDOW_BYTES + SEARCH_PADDING];
} sweep;
_Static_assert(offsetof(__typeof__(sweep), window) ==
                   offsetof(__typeof__(sweep), carry) + sizeof sweep.carry,
               "the carried bytes must lie just before the window");

static void flush(struct batch *batch)
{
    wanted_flush();
    if (batch->end > batch->bytes)
        NOTE(sweep.lane, batch->type, .bytes = batch->bytes, .size = batch->end - batch->bytes);
    batch->end = batch->bytes;
    batch->address = batch->target = 0;
}

static ALWAYS_INLINE void add_pair(struct batch *batch, uint64_t first, uint64_t second)
{
    batch->end = varint_put(varint_put(batch->end, first), second);
    if (batch->end > batch->bytes + sizeof batch->bytes - 2 * (size_t)VARINT_MAX)
        flush(batch);
}

static void on_hit(void *context, uint32_t id, size_t offset)
{
    (void)context;
    uintptr_t address = sweep.window_address - sweep.carried + offset, last = sweep.hits.address;
    sweep.hits.address = address;
    add_pair(&sweep.hits, id, zigzag((intptr_t)(address - last)));
}

/* Searches the window, which holds `size` bytes from `address`. */
static void find_sentinels(uintptr_t address, size_t size)
{
    if (!sweep.search)
        return;
    if (address != sweep.window_address)
        sweep.carried = 0;
    sweep.window_address = address;
    uint8_t *window = (uint8_t *)&sweep + offsetof(__typeof__(sweep), window);
    size_t total = sweep.carried + size;
    search_run(sweep.search, &(struct haystack){.bytes = window - sweep.carried,
                                                .size = total,
                                                .searched = sweep.carried,
                                                .found = on_hit});
    sweep.carried = total < sweep.search->longest ? total : sweep.search->longest - 1;
    bytes_copy(window - sweep.carried, window + size - sweep.carried, sweep.carried);
    sweep.window_address += size;
}

/* Searches the edges of untouched pages: a sentinel may start or end with zeros. */
static void pass_zeros(struct span span)
{
    size_t size = span.end - span.start, edge = sweep.search ? sweep.search->longest : 0;
    edge = size < edge ? size : edge;
    if (!edge)
        return;
    __builtin_memset(sweep.window, 0, edge);
    find_sentinels(span.start, edge);
    size_t rest = size - edge < edge ? size - edge : edge;
    if (rest)
        find_sentinels(span.end - rest, rest);
}

struct targets {
    struct span all; /* from the lowest target or vtable to the highest */
    /* Where the last words led. Text can pass for tagged pointers, which all miss alike. */
    struct span recent, recent_gap;
};

static struct targets start_targets(void)
{
    struct span all = spans_extent(&sweep.regions->targets);
    struct span constants = spans_extent(&sweep.regions->constants);
    if (sweep.block_alignment && constants.end) {
        all.start = constants.start < all.start ? constants.start : all.start;
        all.end = constants.end > all.end ? constants.end : all.end;
    }
    return (struct targets){.all = all};
}

static ALWAYS_INLINE bool find_target(struct targets *targets, uintptr_t word)
{
    const struct spans *spans = &sweep.regions->targets;
    size_t at = spans_search(spans, word);
    bool found = at < spans->count && word >= spans->items[at].start;
    if (found)
        targets->recent = spans->items[at];
    else
        targets->recent_gap = spans_gap(spans, at);
    return found;
}

static NOINLINE void consider_vtable(uintptr_t address, uintptr_t word)
{
    uint32_t number = vtables_number(word);
    if (!number)
        return;
    uintptr_t step = address - sweep.vtables.address;
    sweep.vtables.address = address;
    add_pair(&sweep.vtables, step / WORD, number);
}

static ALWAYS_INLINE void consider(struct targets *targets, uintptr_t address, uintptr_t whole,
                                   size_t unit)
{
    struct batch *batch = &sweep.pointers;
    uintptr_t word = untagged(whole, targets->all);
    if (!span_has(targets->all, word))
        return;
    if (!span_has(targets->recent, word) &&
        (span_has(targets->recent_gap, word) || !find_target(targets, word))) {
        if (word == whole && sweep.block_alignment && !(address & (sweep.block_alignment - 1)))
            consider_vtable(address, word);
        return;
    }
    if (unlikely(sweep.with_variables))
        variables_want(sweep.with_variables, address);
    uintptr_t step = address - batch->address, distance = word - batch->target;
    batch->address = address;
    batch->target = word;
    add_pair(batch, step / unit, zigzag((intptr_t)distance));
}

static void find_pointers(uintptr_t address, size_t size)
{
    struct targets targets = start_targets();
    /* Most words are no pointers, so the loop rejects those by a test that needs no branch for
     * tags. If addresses can be as wide as tagged words, the mask is 0 and every word passes. */
    bool is_narrow = targets.all.end <= UNTAGGED_LIMIT;
    const uintptr_t mask = is_narrow ? UNTAGGED_LIMIT - 1 : 0;
    const uintptr_t start = is_narrow ? targets.all.start : 0, width = targets.all.end - start;
    const uint8_t *end = sweep.window + (size < WORD ? 0 : size - WORD + 1);
    for (const uint8_t *at = sweep.window + -address % WORD; at < end; at += WORD) {
        uintptr_t word;
        __builtin_memcpy(&word, at, WORD);
        if (unlikely((word & mask) - start < width))
            consider(&targets, address + (at - sweep.window), word, WORD);
    }
}

static void find_unaligned_pointers(uintptr_t address, size_t size)
{
    struct targets targets = start_targets();
    uintptr_t word = sweep.last_word;
    if (address != sweep.last_word_end)
        sweep.run_start = address;
    for (size_t offset = 0; offset < size; offset++) {
        uintptr_t start = address + offset + 1 - WORD;
        word = word >> 8 | (uintptr_t)sweep.window[offset] << 8 * (WORD - 1);
        if (start >= sweep.run_start)
            consider(&targets, start, word, 1);
    }
    sweep.last_word = word;
    sweep.last_word_end = address + size;
}

static void flush_unread(void)
{
    if (sweep.unread.start < sweep.unread.end)
        NOTE(sweep.lane, NOTE_UNREAD,
             .numbers = {sweep.unread.start, sweep.unread.end - sweep.unread.start,
                         sweep.unread_kind});
    sweep.unread = (struct span){0};
}

static void add_unread(struct span span, enum unread_kind kind)
{
    if (span.start != sweep.unread.end || kind != sweep.unread_kind) {
        flush_unread();
        sweep.unread.start = span.start;
        sweep.unread_kind = kind;
    }
    sweep.unread.end = span.end;
}

static void read_run(struct span run, enum unread_kind on_failure)
{
    for (uintptr_t address = run.start; address < run.end;) {
        /* Windows end on page boundaries, so that no word is cut in two. */
        uintptr_t end = page_down(address + WINDOW_BYTES);
        end = end < run.end ? end : run.end;
        size_t size = pages_read(&sweep.pages, address, sweep.window, end - address);
        if (size) {
            sweep.read_any = true;
            (host.unaligned_pointers ? find_unaligned_pointers : find_pointers)(address, size);
            if (sweep.for_python && sweep.block_alignment)
                python_objects_find(address, sweep.window, size);
            find_sentinels(address, size);
        } else {
            uintptr_t page_end = page_down(address) + page_bytes();
            size = (page_end < end ? page_end : end) - address;
            add_unread((struct span){address, address + size}, on_failure);
        }
        address += size;
    }
}

/* Accounts for pages that are not read. Reading a large file from disk would take too long. */
static void pass_over(const struct region *region, struct span span)
{
    uint8_t byte;
    if (span.start == span.end)
        return;
    if (region->backing == BACKING_FORBIDDEN ||
        (region->backing >= BACKING_FILE && region->swapped))
        add_unread(span, UNREAD_SEALED);
    else if (region->backing == BACKING_FILE)
        add_unread(span, UNREAD_UNWRITTEN);
    else if (region->backing == BACKING_SHARED_FILE) /* Past the end of the file, this fails. */
        add_unread(span, pages_read(&sweep.pages, span.start, &byte, 1) ? UNREAD_ON_DISK
                                                                        : UNREAD_UNWRITTEN);
    else if (region->backing == BACKING_SHARED_MEMORY && !sweep.pages.may_use_mincore)
        add_unread(span, UNREAD_ON_DISK);
    else
        pass_zeros(span);
}

/* glibc aligns every block to two words. Other allocators and pools may make do with one. */
static uintptr_t block_alignment_in(const struct region *region)
{
    if (pool_pieces_declared)
        return region->kind <= RANGE_STATIC ? WORD : 0;
    bool may_be_heap = region->kind <= RANGE_ALLOCATOR && !region->whose;
    return !may_be_heap ? 0 : host.heap_is_glibcs ? 2 * WORD : WORD;
}

static void sweep_region(const struct region *region)
{
    struct span left = region->span;
    size_t size = left.end - left.start;
    bool of_file = region->backing >= BACKING_FILE;
    bool whole = of_file && !sweep.pages.may_use_mincore && size <= sweep.blind_bytes_left;
    bool sealed = region->backing == BACKING_ANONYMOUS || !region->readable;
    sweep.blind_bytes_left -= whole ? size : 0;
    sweep.with_variables = sweep.for_types && variables_in(region) ? region : NULL;
    sweep.block_alignment = sweep.for_types ? block_alignment_in(region) : 0;
    NOTE(sweep.lane, NOTE_RANGE,
         .numbers = {left.start, size, region->kind, region->whose,
                     region->whose ? region->bias : 0, of_file});
    while (left.start < left.end && region->kind != RANGE_SHIM) {
        struct span run = whole ? left : pages_next_run(&sweep.pages, left, region->backing);
        pass_over(region, (struct span){left.start, run.start});
        read_run(run, sealed ? UNREAD_SEALED : UNREAD_UNWRITTEN);
        left.start = run.end;
    }
    flush(&sweep.pointers);
    flush_unread();
}

/* Records those of the words that look like pointers. */
static void note_words(struct lane *lane, const struct regions *regions, enum note_type type,
                       uint64_t whose, const uintptr_t *words, size_t count)
{
    for (size_t i = 0; i < count;) {
        uint8_t bytes[CONTEXT_WORDS * VARINT_MAX], *end = bytes;
        for (; i < count && end + VARINT_MAX <= bytes + sizeof bytes; i++) {
            uintptr_t word = regions_pointer(regions, words[i]);
            if (word)
                end = varint_put(end, word);
        }
        if (end > bytes)
            NOTE(lane, type, .numbers = {whose}, .bytes = bytes, .size = end - bytes);
    }
}

static void note_kernel_pointer(enum kernel_holder holder, uintptr_t word)
{
    note_words(sweep.lane, sweep.regions, NOTE_KERNEL_POINTERS, holder, &word, 1);
}

int sweep_memory(struct lane *lane, const struct regions *regions, bool is_reported)
{
    sweep.lane = lane;
    sweep.for_types = is_reported;
    sweep.regions = regions;
    struct proc_status status = proc_status(0);
    kernel_each_pointer(status.descriptor_slots, note_kernel_pointer);
    sweep.pages = pages_open(sweep.page_entries, BATCH_PAGES);
    sweep.pages.may_use_mincore = !status.filters;
    sweep.blind_bytes_left = BLIND_READ_BYTES;
    sweep.hits.type = NOTE_HITS;
    sweep.pointers.type = host.unaligned_pointers ? NOTE_UNALIGNED_POINTERS : NOTE_POINTERS;
    sweep.vtables.type = NOTE_VTABLE_POINTERS;
    sweep.vtables.end = sweep.vtables.bytes;
    sweep.hits.end = sweep.hits.bytes;
    sweep.pointers.end = sweep.pointers.bytes;
    sweep.window_address = sweep.last_word_end = 0;
    sweep.read_any = false;
    sweep.search = sentinels_search;
    if (is_reported) {
        resident_note(lane, regions, &sweep.pages);
        variables_start(lane, regions);
        vtables_start(lane, regions, &sweep.pages);
    }
    sweep.for_python = is_reported && python_objects_start(lane, regions);

    for (size_t i = 0; i < regions->count; i++)
        sweep_region(&regions->items[i]);
    flush(&sweep.hits);
    flush(&sweep.vtables);
    if (sweep.for_python)
        python_objects_finish();
    pages_close(&sweep.pages);
    return sweep.read_any ? 0 : EPERM;
}

void sweep_registers(struct lane *lane, const struct regions *regions, uint32_t tid,
                     const uintptr_t *words, size_t count)
{
    note_words(lane, regions, NOTE_REGISTERS, tid, words, count);
}
