/* A set of addresses, as a sorted list of spans. */
#pragma once

#include "base/memory.h"

struct spans {
    struct span *items;
    size_t count, capacity;
};

/* The span must lie above all the others. False if memory ran out. */
static inline bool spans_append(struct spans *spans, struct span span)
{
    if (spans->count && spans->items[spans->count - 1].end == span.start)
        spans->items[spans->count - 1].end = span.end;
    else if (memory_grow(&spans->items, &spans->capacity, spans->count + 1, sizeof span))
        spans->items[spans->count++] = span;
    else
        return false;
    return true;
}

/* The index of the first span that ends above an address, or the count. */
static inline size_t spans_search(const struct spans *spans, uintptr_t address)
{
    size_t low = 0, high = spans->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (address >= spans->items[middle].end)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The span that has an address, or null. */
static inline const struct span *spans_find(const struct spans *spans, uintptr_t address)
{
    size_t at = spans_search(spans, address);
    return at < spans->count && address >= spans->items[at].start ? &spans->items[at] : NULL;
}

/* The addresses between the span at an index and the one before. */
static inline struct span spans_gap(const struct spans *spans, size_t at)
{
    return (struct span){at ? spans->items[at - 1].end : 0,
                         at < spans->count ? spans->items[at].start : UINTPTR_MAX};
}

/* From the lowest address to the highest. */
static inline struct span spans_extent(const struct spans *spans)
{
    return spans->count ? (struct span){spans->items[0].start, spans->items[spans->count - 1].end}
                        : (struct span){0};
}
