#include "symbols/ranges.h"

void ranges_add(range_list *ranges, uint64_t start, uint64_t end, uint64_t value)
{
    if (start < end)
        array_push(ranges, {.start = start, .end = end, .value = value});
}

static int by_start(const void *left, const void *right)
{
    const struct range *a = left, *b = right;
    return COMPARE(a->start, b->start) ?: COMPARE(a->value, b->value);
}

void ranges_sort(range_list *ranges)
{
    array_sort(ranges, by_start);
    uint64_t reach = 0;
    ARRAY_EACH (range, ranges)
        range->reach = reach = MAX(reach, range->end);
}

const struct range *ranges_find(const range_list *ranges, uint64_t address)
{
    const struct range *last = array_last_at_most(ranges, start, address);
    return last ? ranges_next(ranges, address, last + 1) : NULL;
}

const struct range *ranges_next(const range_list *ranges, uint64_t address,
                                const struct range *previous)
{
    while (previous != ranges->items && (--previous)->reach > address)
        if (previous->end > address)
            return previous;
    return NULL;
}
