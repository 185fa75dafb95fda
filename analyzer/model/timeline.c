#include "model/timeline.h"

enum {
    INTERVALS_MAX = 512,
    FIRST_LENGTH = 1024
};

void timeline_start(struct timeline *timeline, uint64_t stamp, uint64_t live_bytes)
{
    *timeline =
        (struct timeline){.start = stamp, .length = FIRST_LENGTH, .end = stamp + FIRST_LENGTH};
    array_push(&timeline->intervals, {.peak_bytes = live_bytes});
}

bool timeline_is_sound(const struct timeline *timeline)
{
    return timeline->length >= FIRST_LENGTH && timeline->length <= UINT64_MAX / 2 &&
           timeline->intervals.count && timeline->intervals.count <= INTERVALS_MAX;
}

void timeline_restore(struct timeline *timeline, uint64_t start)
{
    uint64_t duration;
    timeline->start = start;
    if (__builtin_mul_overflow(timeline->length, timeline->intervals.count, &duration) ||
        __builtin_add_overflow(start, duration, &timeline->end))
        timeline->end = UINT64_MAX;
}

static void halve(struct timeline *timeline)
{
    struct interval *intervals = timeline->intervals.items;
    for (size_t i = 0; i < INTERVALS_MAX / 2; i++) {
        struct interval first = intervals[2 * i], second = intervals[2 * i + 1];
        intervals[i] = (struct interval){MAX(first.peak_bytes, second.peak_bytes),
                                         MAX(first.rss_bytes, second.rss_bytes), first.allocations,
                                         first.imports || second.imports};
    }
    timeline->intervals.count = INTERVALS_MAX / 2;
    timeline->length *= 2;
}

void timeline_advance(struct timeline *timeline, uint64_t stamp, uint64_t live_bytes,
                      uint64_t allocations)
{
    while (stamp >= timeline->end && timeline->end != UINT64_MAX) {
        if (timeline->intervals.count == INTERVALS_MAX)
            halve(timeline);
        array_push(&timeline->intervals,
                   {live_bytes, timeline->last_rss, .allocations = allocations});
        if (__builtin_add_overflow(timeline->end, timeline->length, &timeline->end))
            timeline->end = UINT64_MAX;
    }
}
