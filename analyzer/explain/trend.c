#include "explain/trend.h"

#include <stdbool.h>

#include "base/array.h"

/* Shares of the run: how late it must still rise, and for how much of the time or the
 * allocations it must have. A container that
 * doubles may have done so for the last time just past the middle. */
#define LATEST_END 0.7
#define LATEST_DOUBLING 0.52
#define SHORTEST 0.33
/* It has levelled off once it has stayed at its top for this share of the time, and half that share
 * of the allocations. */
#define LEVEL 0.1

enum {
    /* It must rise in so many steps, each of a 256th of its size. */
    RISES_MIN = 4,
    STEP_DIVISOR = 256,
    DOUBLINGS_MIN = 3,
    /* It is at its highest, or still at its lowest, while within a 24th of the rise of that. */
    NEAR_DIVISOR = 24,
    /* Past the first fifth of the rise's time, it must gain a tenth of its final size. A sixth of
     * that gain must come in the earlier half of the time, and a third in the later. */
    GAIN_DIVISOR = 10,
    EARLIER_DIVISOR = 6,
    LATER_DIVISOR = 3
};

static uint64_t median_around(const uint64_t *bytes, size_t count, size_t at)
{
    uint64_t before = bytes[at - (at > 0)], after = bytes[at + (at + 1 < count)];
    return MAX(MIN(before, after), MIN(MAX(before, after), bytes[at]));
}

/* The first sample at which it is about at its highest, ignoring a peak of one sample. */
static size_t find_top(const uint64_t *bytes, size_t count)
{
    uint64_t most = 0;
    for (size_t i = 0; i < count; i++)
        raise_to(&most, median_around(bytes, count, i));
    uint64_t near = most - (most - MIN(most, bytes[count / 8])) / NEAR_DIVISOR;
    size_t top = 0;
    while (median_around(bytes, count, top) < near)
        top++;
    return top;
}

/* Whether it has only ever grown by about half or more at a time, as a vector's buffer does. */
static bool doubles(const uint64_t *floors, size_t top)
{
    size_t doublings = 0;
    for (size_t i = top; i && doublings < DOUBLINGS_MIN; i--) {
        uint64_t step = floors[i] - floors[i - 1];
        if (step >= floors[i] / 4)
            doublings++;
        else if (step > floors[i] / NEAR_DIVISOR)
            return false;
    }
    return doublings == DOUBLINGS_MIN;
}

static bool is_step(const uint64_t *floors, size_t at, size_t top)
{
    return floors[at + 1] - floors[at] > floors[top] / STEP_DIVISOR;
}

static double share_of_work(const uint64_t *work, size_t count, size_t first, size_t last)
{
    return (double)(work[last] - work[first]) / (double)MAX(work[count - 1], 1);
}

/* Whether the program went on working while it stayed level, or after it was freed. A wait that is
 * no longer than those between its steps is no sign of an end. */
static bool has_ended(const uint64_t *bytes, const uint64_t *work, size_t count,
                      const uint64_t *floors, size_t first, size_t top)
{
    size_t longest = 0, end = top;
    for (size_t i = first + (top - first) / 2, waited = 0; i < top; i++)
        raise_to(&longest, waited = is_step(floors, i, top) ? 0 : waited + 1);
    while (end + 1 < count && bytes[end + 1] >= floors[top] / 2)
        end++;
    if (end + 1 < count && share_of_work(work, count, end + 1, count - 1) >= LEVEL)
        return true;
    return end - top > 2 * longest + 2 && (double)(end - top) >= LEVEL * (double)count &&
           share_of_work(work, count, top, end) >= LEVEL / 2;
}

/* The later half counts from the most that it had before, so that a swing is no gain. */
static bool rises_throughout(const uint64_t *bytes, size_t count, const uint64_t *floors,
                             size_t first, size_t last)
{
    size_t rises = 0, middle = first + (last - first) * 3 / 5;
    uint64_t early = floors[first + (last - first) / 5], gain = floors[last] - early, before = 0;
    for (size_t i = first; i < last; i++) {
        rises += is_step(floors, i, last);
        raise_to(&before, i <= middle ? median_around(bytes, count, i) : 0);
    }
    return rises >= RISES_MIN && gain > floors[last] / GAIN_DIVISOR &&
           floors[middle] - early >= gain / EARLIER_DIVISOR &&
           floors[last] - MIN(before, floors[last]) >= gain / LATER_DIVISOR;
}

struct trend trend_find(const uint64_t *bytes, const uint64_t *work, size_t count)
{
    if (!count)
        return (struct trend){0};
    /* A floor is the least from there to the top, so whatever came and went is left out. */
    size_t top = find_top(bytes, count), first = top;
    AUTO_FREE uint64_t *floors = allocate(top + 1, sizeof *floors);
    floors[top] = median_around(bytes, count, top);
    for (size_t i = top; i--;)
        floors[i] = MIN(floors[i + 1], bytes[i]);
    while (first && floors[first] - floors[0] > (floors[top] - floors[0]) / NEAR_DIVISOR)
        first--;

    bool is_doubling = doubles(floors, top);
    double length =
        MAX((double)(top - first) / (double)count, share_of_work(work, count, first, top));
    if ((double)top < (is_doubling ? LATEST_DOUBLING : LATEST_END) * (double)count ||
        length < SHORTEST || !rises_throughout(bytes, count, floors, first, top) ||
        (!is_doubling && has_ended(bytes, work, count, floors, first, top)))
        return (struct trend){0};
    /* It goes on to its very highest, before the program frees it. */
    size_t last = top;
    for (size_t i = top; i < count; i++)
        last = bytes[i] > bytes[last] ? i : last;
    uint64_t most = MAX(bytes[last], floors[top]), settled = most;
    /* A vector's highest may be of the moment when it had both its old buffer and its new. */
    for (size_t i = last; is_doubling && i < count && bytes[i] > MAX(most / 2, floors[first]); i++)
        settled = bytes[i];
    return (struct trend){first, last, floors[first], settled};
}
