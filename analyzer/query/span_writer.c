#include "query/span_writer.h"

#include "heap/address_table.h"

enum {
    /* Less than a microsecond, by either clock. */
    MOMENT_STAMPS = 1000,
    PREFETCH_DISTANCE = 12
};

struct live_block {
    uint64_t address, stamp;
    uint32_t span;
    uint32_t member; /* its number among the inherited blocks, from 1; else 0 */
};

/* A block is found by its slot in the replay's table, which spares a second search for each event.
 * A checkpoint moves blocks to other slots; those are then found by address. */
struct live_blocks {
    ARRAY(struct live_block) by_slot;
    ADDRESS_TABLE(struct live_block) moved;
};

static void set_aside(struct live_blocks *blocks, struct live_block *live)
{
    if (live->address)
        address_table_put(&blocks->moved, *live);
    live->address = 0;
}

static void put_live(struct live_blocks *blocks, const struct span_change *change,
                     struct live_block live)
{
    struct live_block *slot = array_at(&blocks->by_slot, change->slot);
    set_aside(blocks, slot);
    *slot = live;
}

static __attribute__((noinline)) struct live_block take_moved(struct live_blocks *blocks,
                                                              uint64_t address)
{
    if (!address_table_find(&blocks->moved, address))
        ARRAY_EACH (each, &blocks->by_slot)
            set_aside(blocks, each);
    struct live_block *block = address_table_find(&blocks->moved, address);
    assert(block);
    struct live_block live = *block;
    address_table_remove(&blocks->moved, block);
    return live;
}

/* Its span is then its own. */
static struct live_block take_live(struct span_writer *writer, struct live_blocks *blocks,
                                   const struct span_change *change)
{
    struct live_block *slot = array_at(&blocks->by_slot, change->slot), live = *slot;
    if (live.address == change->address)
        slot->address = 0;
    else
        live = take_moved(blocks, change->address);
    if (live.member)
        live.span = bundles_take_out(&writer->bundles, writer->history, live.span, live.member - 1);
    live.member = 0;
    return live;
}

static uint32_t tick(struct span_writer *writer, uint64_t stamp, uint32_t change)
{
    struct history *history = writer->history;
    if (stamp >= writer->next_moment) {
        array_push(&history->moments, {stamp, history->ticks.count});
        writer->next_moment = stamp + MOMENT_STAMPS;
    }
    array_push(&history->ticks, change);
    return history->ticks.count - 1;
}

/* So that the times of a phase's edges divide the ticks exactly as the phase does. */
static void end_moment(struct span_writer *writer, uint64_t stamp)
{
    const struct history *history = writer->history;
    if (history->moments.count && stamp > array_last(&history->moments)->stamp)
        writer->next_moment = MIN(writer->next_moment, stamp);
}

static void add_live(struct span_writer *writer, uint64_t bytes)
{
    struct history *history = writer->history;
    writer->live_bytes += bytes;
    if (peak_update(&history->peak, writer->live_bytes))
        history->peak_tick = history->ticks.count;
}

static uint32_t begin_span(struct span_writer *writer, uint64_t stamp, struct span span)
{
    struct history *history = writer->history;
    uint32_t index = history->spans.count;
    span.start = tick(writer, stamp, index);
    array_push(&history->spans, span);
    add_live(writer, span_bytes(history, &span));
    return index;
}

static struct span *end_span(struct span_writer *writer, uint64_t stamp, uint32_t index)
{
    struct span *span = &writer->history->spans.items[index];
    span->end = tick(writer, stamp, index | TICK_ENDS);
    writer->live_bytes -= span_bytes(writer->history, span);
    return span;
}

static void begin_block(struct span_writer *writer, struct live_blocks *blocks,
                        const struct span_change *change)
{
    struct history *history = writer->history;
    struct live_block live = {change->address, change->stamp, .span = history->spans.count};
    bool inherited = change->kind == BLOCK_INHERITED;
    if (inherited) {
        live.span = bundles_add(&writer->bundles, history, change->group,
                                (struct amount){change->blocks, change->bytes});
        live.member = writer->bundles.blocks;
    }
    if (live.span == history->spans.count) {
        struct span span = {.group = change->group, .value = change->bytes, .inherited = inherited};
        if (span.value != change->bytes || change->blocks != 1)
            *span_extra(history, &span) =
                (struct span_extra){change->bytes, .blocks = change->blocks};
        begin_span(writer, change->stamp, span);
    } else {
        add_live(writer, change->bytes);
    }
    put_live(blocks, change, live);
}

/* Returns its first span. */
static struct span *end_block(struct span_writer *writer, struct live_block live, uint64_t stamp,
                              bool freed)
{
    struct span *last = end_span(writer, stamp, live.span);
    struct span *first = span_first(writer->history, last);
    last->outlives = !freed;
    first->unfreed = !freed;
    if (last->has_extra)
        span_extra(writer->history, first)->last_tick = last->end;
    first->lifetime = (float)(int64_t)(stamp - MIN(live.stamp, stamp));
    return first;
}

static void change_block(struct span_writer *writer, struct live_blocks *blocks,
                         const struct span_change *change)
{
    struct history *history = writer->history;
    struct live_block live = take_live(writer, blocks, change);
    const struct span *last = end_span(writer, change->stamp, live.span);
    struct span next = {.group = change->group, .continues = true};
    struct span_extra extra = {span_bytes(history, last) + change->bytes,
                               .first = span_first(history, last) - history->spans.items};
    *span_extra(history, &next) = extra;
    live.span = begin_span(writer, change->stamp, next);
    array_push(&writer->continuing, live.span);
    put_live(blocks, change, live);
}

/* A bundle ends with the first of its blocks. No span ends at tick 0. */
static void leave_block(struct span_writer *writer, const struct live_block *live, uint64_t stamp)
{
    if (live->address && !writer->history->spans.items[live->span].end)
        end_block(writer, *live, stamp, false);
}

static void end_process(struct span_writer *writer, struct live_blocks *blocks, uint64_t stamp)
{
    ARRAY_EACH (live, &blocks->by_slot)
        leave_block(writer, live, stamp);
    ARRAY_EACH (live, &blocks->moved.list)
        leave_block(writer, live, stamp);
    array_free(&blocks->by_slot);
    address_table_free(&blocks->moved);
}

/* The changes ahead are most likely of the same process. */
static ALWAYS_INLINE void look_ahead(const struct history *history,
                                     const struct live_blocks *blocks,
                                     const struct span_change *next)
{
    uint32_t slot = next[PREFETCH_DISTANCE].slot;
    if (slot < blocks->by_slot.count)
        __builtin_prefetch(&blocks->by_slot.items[slot].stamp);
    if (next->kind == BLOCK_FREED && next->slot < blocks->by_slot.count) {
        const struct span *span = &history->spans.items[blocks->by_slot.items[next->slot].span];
        __builtin_prefetch(&span->end);
        __builtin_prefetch(&span->lifetime);
    }
}

__attribute__((flatten)) void span_writer_write(void *context, const void *changes, size_t count)
{
    struct span_writer *writer = context;
    for (const struct span_change *change = changes, *end = change + count; change < end;
         change++) {
        struct live_blocks *blocks = array_at(&writer->processes, change->process);
        if (end - change > 2 * (ptrdiff_t)PREFETCH_DISTANCE)
            look_ahead(writer->history, blocks, change + PREFETCH_DISTANCE);
        if (change->kind == BLOCK_FREED)
            end_block(writer, take_live(writer, blocks, change), change->stamp, true)->short_lived =
                change->short_lived;
        else if (change->kind == BLOCK_CHANGED)
            change_block(writer, blocks, change);
        else if (change->kind == PROCESS_ENDED)
            end_process(writer, blocks, change->stamp);
        else if (change->kind == PHASE_EDGE)
            end_moment(writer, change->stamp);
        else
            begin_block(writer, blocks, change);
    }
}

void span_writer_free(struct span_writer *writer)
{
    array_free(&writer->processes);
    array_free(&writer->continuing);
}
