#include "query/bundles.h"

uint32_t bundles_add(struct bundles *bundles, struct history *history, uint32_t group,
                     struct amount amount)
{
    uint32_t index = history->spans.count;
    if (!bundles->blocks++ || bundles->ticks != history->ticks.count) {
        map_free(&bundles->by_kind);
        array_push(&history->inheritances, {.first_span = index});
    }
    if (amount.blocks == 1 && amount.bytes < 1 << SPAN_FIELD_BITS) {
        uint32_t *number = map_slot(&bundles->by_kind, map_pair(group, amount.bytes));
        *number = *number ?: index + 1;
        index = *number - 1;
    }
    bundles->ticks = history->ticks.count + (index == history->spans.count);
    if (index < history->spans.count) {
        struct span *bundle = &history->spans.items[index];
        bundle->is_bundle = true;
        struct span_extra *sum = span_extra(history, bundle);
        sum->blocks++;
        sum->bytes += amount.bytes;
    }
    array_last(&history->inheritances)->blocks++;
    if (history->gives_masks)
        array_push(&history->span_by_inherited, index);
    return index;
}

uint32_t bundles_take_out(struct bundles *bundles, struct history *history, uint32_t span,
                          uint32_t member)
{
    struct span *bundle = &history->spans.items[span], block = *bundle;
    if (!bundle->is_bundle)
        return span;
    struct span_extra *sum = span_extra(history, bundle);
    block.value = sum->bytes / sum->blocks;
    block.is_bundle = block.has_extra = false;
    sum->bytes -= block.value;
    bundle->is_bundle = --sum->blocks > 1;
    span = history->spans.count;
    array_push(&history->spans, block);
    array_push(&bundles->loose, span);
    if (history->gives_masks)
        history->span_by_inherited.items[member] = span;
    return span;
}

static int by_start(const void *first, const void *second, void *spans)
{
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    const struct span *list = spans;
    return COMPARE(list[a].start, list[b].start) ?: COMPARE(a, b);
}

/* Moves `*tick` past the new ticks that go before it. `before` is that count for an earlier one. */
static size_t shift(const struct bundles *bundles, const struct history *history, uint32_t *tick,
                    size_t before)
{
    while (before < bundles->loose.count &&
           history->spans.items[bundles->loose.items[before]].start < *tick)
        before++;
    *tick += before;
    return before;
}

static void move_tick(struct history *history, uint32_t from, uint32_t to)
{
    uint32_t change = history->ticks.items[to] = history->ticks.items[from];
    struct span *span = &history->spans.items[change & ~TICK_ENDS];
    if (!(change & TICK_ENDS)) {
        span->start = to;
        return;
    }
    span->end = to;
    struct span *first = span_first(history, span);
    if (first->has_extra && span_last_tick(history, first) == from)
        span_extra(history, first)->last_tick = to;
}

void bundles_finish(struct bundles *bundles, struct history *history)
{
    size_t left = bundles->loose.count, before = 0, from = history->ticks.count;
    if (left)
        qsort_r(bundles->loose.items, left, sizeof *bundles->loose.items, by_start,
                history->spans.items);
    shift(bundles, history, &history->peak_tick, 0);
    ARRAY_EACH (moment, &history->moments)
        before = shift(bundles, history, &moment->tick, before);
    array_extend(&history->ticks, from + left);
    while (left) {
        uint32_t index = bundles->loose.items[left - 1];
        struct span *span = &history->spans.items[index];
        for (; from > span->start; from--)
            move_tick(history, from - 1, from - 1 + left);
        span->start = from + --left;
        history->ticks.items[span->start] = index;
    }
    array_free(&bundles->loose);
    map_free(&bundles->by_kind);
}
