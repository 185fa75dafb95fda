#include "query/span_writer.h"

enum {
    /* Less than a microsecond, by either clock. */
    MOMENT_STAMPS = 1000,
    PREFETCH_DISTANCE = 12
};

static struct live_block live_of(const struct block *block)
{
    return (struct live_block){block->address, block->size, block->site, block->era};
}

static void set_aside(struct living *living, struct live_block *live)
{
    if (live->address)
        blocks_put(&living->moved, &(struct block){live->address, live->stamp, .site = live->span,
                                                   .era = live->thread});
    live->address = 0;
}

static void put_live(struct living *living, const struct entry *entry, struct live_block live)
{
    struct live_block *slot = array_at(&living->by_slot, entry->slot);
    set_aside(living, slot);
    *slot = live;
}

static __attribute__((noinline)) struct live_block take_moved(struct living *living,
                                                              uint64_t address)
{
    if (!blocks_find(&living->moved, address))
        ARRAY_EACH (each, &living->by_slot)
            set_aside(living, each);
    struct block *block = blocks_find(&living->moved, address);
    struct live_block live = live_of(block);
    blocks_remove(&living->moved, block);
    return live;
}

static struct live_block take_live(struct living *living, const struct entry *entry)
{
    struct live_block *slot = array_at(&living->by_slot, entry->slot), live = *slot;
    if (live.address != entry->address)
        return take_moved(living, entry->address);
    slot->address = 0;
    return live;
}

static uint32_t tick(struct history *history, uint64_t stamp, uint32_t change)
{
    if (!history->moments.count || stamp >= array_last(&history->moments)->stamp + MOMENT_STAMPS)
        array_push(&history->moments, {stamp, history->ticks.count});
    array_push(&history->ticks, change);
    return history->ticks.count - 1;
}

static uint32_t begin_span(struct span_writer *writer, uint64_t stamp, struct span span)
{
    struct history *history = writer->history;
    uint32_t index = history->spans.count;
    span.start = tick(history, stamp, index);
    array_push(&history->spans, span);
    writer->live_bytes += span.bytes;
    if (writer->live_bytes > history->peak_bytes) {
        history->peak_bytes = writer->live_bytes;
        history->peak_tick = history->ticks.count;
    }
    return index;
}

static struct span *end_span(struct span_writer *writer, uint64_t stamp, uint32_t index)
{
    struct span *span = &writer->history->spans.items[index];
    span->end = tick(writer->history, stamp, index | TICK_ENDS);
    writer->live_bytes -= span->bytes;
    return span;
}

static void begin_block(struct span_writer *writer, struct living *living,
                        const struct entry *entry)
{
    uint32_t span = begin_span(writer, entry->stamp,
                               (struct span){.lineage = entry->lineage,
                                             .blocks = entry->blocks,
                                             .bytes = entry->bytes,
                                             .inherited = entry->happening == BLOCK_INHERITED});
    *array_at(&writer->newest, entry->thread) = span;
    put_live(living, entry, (struct live_block){entry->address, entry->stamp, span, entry->thread});
}

static void end_block(struct span_writer *writer, struct live_block live, uint64_t stamp,
                      bool freed)
{
    struct span *last = end_span(writer, stamp, live.span);
    uint32_t index = last->continues ? last->first : live.span;
    struct span *first = &writer->history->spans.items[index];
    last->outlives = !freed;
    first->unfreed = !freed;
    first->temporary = freed && writer->newest.items[live.thread] == index;
    first->last_tick = last->end;
    first->lifetime = (float)(int64_t)(stamp - MIN(live.stamp, stamp));
}

static void change_block(struct span_writer *writer, struct living *living,
                         const struct entry *entry)
{
    struct live_block live = take_live(living, entry);
    const struct span *last = end_span(writer, entry->stamp, live.span);
    live.span = begin_span(writer, entry->stamp,
                           (struct span){.lineage = entry->lineage,
                                         .first = last->continues ? last->first : live.span,
                                         .bytes = last->bytes + entry->bytes,
                                         .continues = true});
    array_push(&writer->continuing, live.span);
    put_live(living, entry, live);
}

static void end_process(struct span_writer *writer, struct living *living, uint64_t stamp)
{
    ARRAY_EACH (live, &living->by_slot)
        if (live->address)
            end_block(writer, *live, stamp, false);
    BLOCKS_EACH (block, &living->moved)
        end_block(writer, live_of(block), stamp, false);
    array_free(&living->by_slot);
    blocks_free(&living->moved);
}

/* The entries ahead are most likely of the same process. */
static ALWAYS_INLINE void look_ahead(const struct history *history, const struct living *living,
                                     const struct entry *next)
{
    uint32_t slot = next[PREFETCH_DISTANCE].slot;
    if (slot < living->by_slot.count)
        __builtin_prefetch(&living->by_slot.items[slot].stamp);
    if (next->happening == BLOCK_FREED && next->slot < living->by_slot.count) {
        const struct span *span = &history->spans.items[living->by_slot.items[next->slot].span];
        __builtin_prefetch(&span->end);
        __builtin_prefetch(&span->lifetime);
    }
}

__attribute__((flatten)) void span_writer_write(void *context, const void *entries, size_t count)
{
    struct span_writer *writer = context;
    for (const struct entry *entry = entries, *end = entry + count; entry < end; entry++) {
        struct living *living = array_at(&writer->processes, entry->process);
        if (end - entry > 2 * (ptrdiff_t)PREFETCH_DISTANCE)
            look_ahead(writer->history, living, entry + PREFETCH_DISTANCE);
        if (entry->happening == BLOCK_FREED)
            end_block(writer, take_live(living, entry), entry->stamp, true);
        else if (entry->happening == BLOCK_CHANGED)
            change_block(writer, living, entry);
        else if (entry->happening == PROCESS_ENDED)
            end_process(writer, living, entry->stamp);
        else
            begin_block(writer, living, entry);
    }
}

void span_writer_free(struct span_writer *writer)
{
    array_free(&writer->processes);
    array_free(&writer->newest);
    array_free(&writer->continuing);
}
