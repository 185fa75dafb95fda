#include "explain/spike.h"

#include <stdbool.h>

#include "base/array.h"

/* Shares of the run: how far from a peak its base is looked for, and how long a spike and a sharp
 * one may last. */
#define BASE_DISTANCE 0.25
#define LONGEST 0.35
#define LONGEST_SHARP 0.1
/* How many times the median heap a spike and a sharp one must be. */
#define LOWEST 2.5
#define LOWEST_SHARP 1.5
/* How far it must rise above its base, as a share of that. */
#define RISE_MIN 0.75

enum {
    RISE_BYTES_MIN = 1 << 20
};

struct heap {
    const struct level *levels;
    ptrdiff_t count;
    double time;
    uint64_t median;
};

static int by_bytes(const void *first, const void *second)
{
    return COMPARE(((const struct level *)first)->bytes, ((const struct level *)second)->bytes);
}

static uint64_t median_of(const struct heap *heap)
{
    ARRAY(struct level) sorted = {0};
    array_append(&sorted, heap->levels, heap->count);
    array_sort(&sorted, by_bytes);
    uint64_t median = 0;
    double below = 0;
    for (size_t i = 0; i < sorted.count && below <= heap->time / 2; below += sorted.items[i++].time)
        median = sorted.items[i].bytes;
    array_free(&sorted);
    return median;
}

/* The least heap on one side of a peak, before any higher peak. Before the run it was empty. */
static uint64_t lowest_beside(const struct heap *heap, ptrdiff_t top, ptrdiff_t step)
{
    uint64_t peak = heap->levels[top].bytes, lowest = peak;
    double distance = 0;
    for (ptrdiff_t at = top + step; at < heap->count && distance <= BASE_DISTANCE * heap->time;
         at += step) {
        if (at < 0)
            return 0;
        if (heap->levels[at].bytes > peak)
            break;
        lowest = MIN(lowest, heap->levels[at].bytes);
        distance += lowest < peak - peak / 10 ? heap->levels[at].time : 0;
    }
    return lowest;
}

/* The last level on one side of a peak that is above `bytes`. */
static ptrdiff_t edge_above(const struct heap *heap, ptrdiff_t at, ptrdiff_t step, uint64_t bytes)
{
    while (at + step >= 0 && at + step < heap->count && heap->levels[at + step].bytes > bytes)
        at += step;
    return at;
}

static struct spike spike_at(const struct heap *heap, ptrdiff_t top)
{
    uint64_t peak = heap->levels[top].bytes;
    uint64_t base = MAX(lowest_beside(heap, top, -1), lowest_beside(heap, top, 1));
    uint64_t rise = peak - base;
    if (rise < RISE_BYTES_MIN || (double)rise < RISE_MIN * (double)base)
        return (struct spike){0};
    struct spike spike = {peak, base, edge_above(heap, top, -1, base + rise / 16), top,
                          .end = edge_above(heap, top, 1, base + rise / 16) + 1};
    for (uint64_t at = spike.start; at < spike.end; at++)
        spike.time += heap->levels[at].bytes > base + rise / 2 ? heap->levels[at].time : 0;
    double share = spike.time / heap->time;
    bool stands_out =
        (double)peak >= (share <= LONGEST_SHARP ? LOWEST_SHARP : LOWEST) * (double)heap->median;
    return share <= LONGEST && stands_out ? spike : (struct spike){0};
}

static uint64_t rise_of(const struct spike *spike)
{
    return spike->peak_bytes - spike->base_bytes;
}

struct spike spike_find(const struct level *levels, size_t count)
{
    struct heap heap = {levels, .count = (ptrdiff_t)count};
    for (size_t i = 0; i < count; i++)
        heap.time += levels[i].time;
    heap.median = median_of(&heap);

    ARRAY(struct spike) all = {0};
    struct spike largest = {0};
    for (ptrdiff_t top = 0; top < heap.count && heap.time > 0; top++) {
        struct spike spike = spike_at(&heap, top);
        if (!spike.peak_bytes)
            continue;
        array_push(&all, spike);
        largest = rise_of(&spike) > rise_of(&largest) ? spike : largest;
        top = (ptrdiff_t)spike.end - 1;
    }
    ARRAY_EACH (spike, &all)
        largest.count += rise_of(spike) >= rise_of(&largest) / 2;
    array_free(&all);
    return largest;
}
