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

/* The span that has an address, or null. */
static inline const struct span *spans_find(const struct spans *spans, uintptr_t address)
{
    size_t low = 0, high = spans->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (address >= spans->items[middle].end)
            low = middle + 1;
        else if (address < spans->items[middle].start)
            high = middle;
        else
            return &spans->items[middle];
    }
    return NULL;
}

/* From the lowest address to the highest. */
static inline struct span spans_extent(const struct spans *spans)
{
    return spans->count ? (struct span){spans->items[0].start, spans->items[spans->count - 1].end}
                        : (struct span){0};
}
