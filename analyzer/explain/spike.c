#include "explain/spike.h"

#include <stdbool.h>

#include "base/array.h"

/* Shares of the run: how far from a peak its base is looked for; how long a spike may take from
 * foot to foot, and one that the run ends with; and how long a spike and a sharp one may be high.
 */
#define BASE_DISTANCE 0.3
#define WIDEST 0.6
#define WIDEST_AT_THE_END 0.15
#define LONGEST 0.4
#define LONGEST_SHARP 0.1
/* How many times the median of the rest of the run a spike and a sharp one must be. */
#define LOWEST 2.5
#define LOWEST_SHARP 1.5
/* How far it must rise above its base, as a share of that. */
#define RISE_MIN 0.75
/* A slope has ended once it takes this share of the run to fall by a 32nd of the height. Below
 * the other side's foot that is an 8th, or a heap's steady growth would pass for the slope. */
#define FLAT 0.05

enum {
    STEEP_DIVISOR = 32,
    VERY_STEEP_DIVISOR = 8,
    RISE_BYTES_MIN = 1 << 20
};

struct heap {
    const struct level *levels;
    ptrdiff_t count;
    double time;
};

static int by_bytes(const void *first, const void *second)
{
    return COMPARE(((const struct level *)first)->bytes, ((const struct level *)second)->bytes);
}

static double time_in(const struct heap *heap, ptrdiff_t start, ptrdiff_t end)
{
    double time = 0;
    for (ptrdiff_t at = start; at < end; at++)
        time += heap->levels[at].time;
    return time;
}

static uint64_t median_outside(const struct heap *heap, const struct spike *spike)
{
    ARRAY(struct level) sorted = {0};
    array_append(&sorted, heap->levels, spike->start);
    array_append(&sorted, heap->levels + spike->end, heap->count - spike->end);
    array_sort(&sorted, by_bytes);
    double time = heap->time - time_in(heap, (ptrdiff_t)spike->start, (ptrdiff_t)spike->end);
    uint64_t median = 0;
    double below = 0;
    for (size_t i = 0; i < sorted.count && below <= time / 2; below += sorted.items[i++].time)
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

/* The level at the foot of one side of a peak: below half its height, where the slope ends. It is
 * -1 before the run. `own` and `opposite` are the least heap on this side and on the other. */
static ptrdiff_t find_foot(const struct heap *heap, ptrdiff_t top, ptrdiff_t step, uint64_t own,
                           uint64_t opposite)
{
    const struct level *levels = heap->levels;
    uint64_t lowest = MAX(own, opposite), rise = levels[top].bytes - lowest;
    ptrdiff_t foot = top, mark = top; /* the lowest so far, and where it last fell steeply */
    double flat = 0;
    for (ptrdiff_t at = top + step; at < heap->count && flat <= FLAT * heap->time; at += step) {
        if (at < 0)
            return -1;
        bool is_high = levels[foot].bytes > lowest + rise / 2;
        uint64_t fall =
            rise / (levels[foot].bytes >= opposite ? STEEP_DIVISOR : VERY_STEEP_DIVISOR);
        bool falls = is_high || levels[at].bytes + fall <= levels[mark].bytes;
        mark = falls ? at : mark;
        flat = falls ? 0 : flat + levels[at].time;
        foot = falls || levels[at].bytes < levels[foot].bytes ? at : foot;
    }
    return foot;
}

static bool is_high_enough(uint64_t peak, uint64_t base)
{
    return peak >= base + RISE_BYTES_MIN && (double)(peak - base) >= RISE_MIN * (double)base;
}

double spike_time_high(const struct spike *spike, const struct level *levels)
{
    double time = 0;
    for (uint64_t at = spike->start; at < spike->end; at++)
        time +=
            levels[at].bytes > spike->base_bytes / 2 + spike->peak_bytes / 2 ? levels[at].time : 0;
    return time;
}

/* The peak at a level, if it rises far enough above both its sides. */
static struct spike spike_at(const struct heap *heap, ptrdiff_t top)
{
    const struct level *levels = heap->levels;
    uint64_t peak = levels[top].bytes;
    uint64_t before = lowest_beside(heap, top, -1), after = lowest_beside(heap, top, 1);
    if (!is_high_enough(peak, MAX(before, after)))
        return (struct spike){0};
    ptrdiff_t left = find_foot(heap, top, -1, before, after);
    ptrdiff_t right = find_foot(heap, top, 1, after, before);
    uint64_t base = MAX(left < 0 ? 0 : levels[left].bytes, levels[right].bytes);
    bool is_last = time_in(heap, right, heap->count) < FLAT * heap->time / 2;
    if (!is_high_enough(peak, base) ||
        time_in(heap, left + 1, right) > (is_last ? WIDEST_AT_THE_END : WIDEST) * heap->time)
        return (struct spike){0};
    struct spike spike = {peak, base, left + 1, top, .end = right};
    spike.time = spike_time_high(&spike, levels);
    return spike;
}

static uint64_t rise_of(const struct spike *spike)
{
    return spike->peak_bytes - spike->base_bytes;
}

struct spike spike_find(const struct level *levels, size_t count)
{
    struct heap heap = {levels, .count = (ptrdiff_t)count};
    heap.time = time_in(&heap, 0, heap.count);

    ARRAY(struct spike) all = {0};
    struct spike largest = {0};
    for (ptrdiff_t top = 0; top < heap.count && heap.time > 0; top++) {
        struct spike spike = spike_at(&heap, top);
        if (!spike.peak_bytes || spike.time > LONGEST * heap.time)
            continue;
        array_push(&all, spike);
        largest = rise_of(&spike) > rise_of(&largest) ? spike : largest;
        top = (ptrdiff_t)spike.end - 1;
    }
    /* Peaks that fill the run between them are its usual heap. */
    double time = 0;
    ARRAY_EACH (spike, &all) {
        bool is_alike = rise_of(spike) >= rise_of(&largest) / 2;
        largest.count += is_alike;
        time += is_alike ? spike->time : 0;
    }
    array_free(&all);
    double times_median = time <= LONGEST_SHARP * heap.time ? LOWEST_SHARP : LOWEST;
    return time <= LONGEST * heap.time && (double)largest.peak_bytes >=
                                              times_median * (double)median_outside(&heap, &largest)
               ? largest
               : (struct spike){0};
}
