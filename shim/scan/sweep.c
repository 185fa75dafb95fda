#include "scan/sweep.h"

#include "scan/pages.h"
#include "scan/sentinels.h"

enum {
    WORD = sizeof(uintptr_t),
    WINDOW_BYTES = 64 << 10
};

_Static_assert(WINDOW_BYTES % PAGE_BYTES_MAX == 0, "a window must reach the end of a page");

/* Pairs of numbers on their way into notes. Each note's steps start from 0. */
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
    struct search search;
    struct batch hits, pointers;
    struct span unread;
    bool in_private_memory, read_any;
    /* A sentinel may straddle two windows, so the end of the last one is kept in front. */
    uintptr_t window_address;
    size_t carried;
    _Alignas(64) uint8_t carry[SENTINEL_BYTES_MAX];
    uint8_t window[WINDOW_BYTES + SEARCH_PADDING];
} sweep;

static void flush(struct batch *batch)
{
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
    if (!sweep.search.count)
        return;
    if (address != sweep.window_address)
        sweep.carried = 0;
    sweep.window_address = address;
    uint8_t *window = (uint8_t *)&sweep + offsetof(__typeof__(sweep), window);
    size_t total = sweep.carried + size;
    search_run(&sweep.search, &(struct haystack){.bytes = window - sweep.carried,
                                                 .size = total,
                                                 .searched = sweep.carried,
                                                 .found = on_hit});
    sweep.carried = total < sweep.search.longest ? total : sweep.search.longest - 1;
    bytes_copy(window - sweep.carried, window + size - sweep.carried, sweep.carried);
    sweep.window_address += size;
}

/* A sentinel that starts or ends with zeros can reach into pages that were never touched. */
static void pass_zeros(struct span span)
{
    size_t size = span.end - span.start, edge = sweep.search.longest;
    edge = size < edge ? size : edge;
    if (!edge)
        return;
    __builtin_memset(sweep.window, 0, edge);
    find_sentinels(span.start, edge);
    size_t rest = size - edge < edge ? size - edge : edge;
    if (rest)
        find_sentinels(span.end - rest, rest);
}

static const struct span *find_target(const struct regions *regions, uintptr_t word)
{
    size_t low = 0, high = regions->target_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (word >= regions->targets[middle].end)
            low = middle + 1;
        else if (word < regions->targets[middle].start)
            high = middle;
        else
            return &regions->targets[middle];
    }
    return NULL;
}

static void find_pointers(uintptr_t address, size_t size)
{
    const struct regions *regions = sweep.regions;
    if (!regions->target_count)
        return;
    struct span all = {regions->targets[0].start, regions->targets[regions->target_count - 1].end};
    struct span recent = regions->targets[0];
    struct batch *batch = &sweep.pointers;
    for (size_t offset = -address % WORD; offset + WORD <= size; offset += WORD) {
        uintptr_t word;
        __builtin_memcpy(&word, sweep.window + offset, WORD);
        if (!span_has(all, word))
            continue;
        if (!span_has(recent, word)) {
            const struct span *target = find_target(regions, word);
            if (!target)
                continue;
            recent = *target;
        }
        uintptr_t step = address + offset - batch->address, distance = word - batch->target;
        batch->address = address + offset;
        batch->target = word;
        add_pair(batch, step / WORD, zigzag((intptr_t)distance));
    }
}

static void flush_unread(void)
{
    if (sweep.unread.start < sweep.unread.end)
        NOTE(sweep.lane, NOTE_UNREAD,
             .numbers = {sweep.unread.start, sweep.unread.end - sweep.unread.start,
                         sweep.in_private_memory});
    sweep.unread = (struct span){0};
}

static void add_unread(struct span span)
{
    if (span.start != sweep.unread.end) {
        flush_unread();
        sweep.unread.start = span.start;
    }
    sweep.unread.end = span.end;
}

static void read_run(struct span run)
{
    for (uintptr_t address = run.start; address < run.end;) {
        /* Windows end on page boundaries, so that no word is cut in two. */
        uintptr_t end = page_down(address + WINDOW_BYTES);
        end = end < run.end ? end : run.end;
        size_t size = pages_read(&sweep.pages, address, sweep.window, end - address);
        if (size) {
            sweep.read_any = true;
            find_pointers(address, size);
            find_sentinels(address, size);
        } else {
            uintptr_t page_end = page_down(address) + page_bytes();
            size = (page_end < end ? page_end : end) - address;
            add_unread((struct span){address, address + size});
        }
        address += size;
    }
}

static void sweep_region(const struct region *region)
{
    struct span left = region->span;
    sweep.in_private_memory =
        region->backing == BACKING_ANONYMOUS || region->backing == BACKING_FORBIDDEN;
    NOTE(sweep.lane, NOTE_RANGE,
         .numbers = {left.start, left.end - left.start, region->kind, region->whose,
                     region->kind == RANGE_STATIC ? region->bias : 0});
    while (left.start < left.end && region->kind != RANGE_SHIM) {
        struct span run = pages_next_run(&sweep.pages, left, region->backing);
        /* Reading the rest of a file would go to the disk, for as long as the file is. */
        if (region->backing == BACKING_OTHER || region->backing == BACKING_FORBIDDEN)
            add_unread((struct span){left.start, run.start});
        else
            pass_zeros((struct span){left.start, run.start});
        read_run(run);
        left.start = run.end;
    }
    flush(&sweep.pointers);
    flush_unread();
}

int sweep_memory(struct lane *lane, const struct regions *regions)
{
    sweep.lane = lane;
    sweep.regions = regions;
    sweep.pages = pages_open();
    sweep.hits.type = NOTE_HITS;
    sweep.pointers.type = NOTE_POINTERS;
    sweep.hits.end = sweep.hits.bytes;
    sweep.pointers.end = sweep.pointers.bytes;
    sweep.window_address = 0;
    sweep.read_any = false;
    sentinels_prepare(&sweep.search);

    for (size_t i = 0; i < regions->count; i++)
        sweep_region(&regions->items[i]);
    flush(&sweep.hits);
    pages_close(&sweep.pages);
    return sweep.read_any ? 0 : EPERM;
}

void sweep_registers(struct lane *lane, const struct regions *regions, uint32_t tid,
                     const uintptr_t *words, size_t count)
{
    for (size_t i = 0; i < count;) {
        uint8_t bytes[CONTEXT_WORDS * VARINT_MAX], *end = bytes;
        for (; i < count && end + VARINT_MAX <= bytes + sizeof bytes; i++)
            if (find_target(regions, words[i]))
                end = varint_put(end, words[i]);
        if (end > bytes)
            NOTE(lane, NOTE_REGISTERS, .numbers = {tid}, .bytes = bytes, .size = end - bytes);
    }
}
