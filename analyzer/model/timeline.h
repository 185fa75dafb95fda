/* Live bytes and RSS over time, in a fixed number of intervals that double in length as the run
 * goes on. Each keeps its true maximum, so that a spike of one event is never lost. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

struct interval {
    uint64_t peak_bytes;
    uint64_t rss_bytes;   /* the highest, or 0 before the first reading */
    uint64_t allocations; /* before it began */
    bool imports;         /* Python was importing a module in it */
};

struct timeline {
    uint64_t start, length; /* stamps */
    uint64_t end;           /* of the last interval */
    uint64_t last_rss;      /* which holds until the next reading */
    ARRAY(struct interval) intervals;
};

void timeline_start(struct timeline *timeline, uint64_t stamp, uint64_t live_bytes);

/* For one that was read from a file, of which only the length and the intervals are known. */
bool timeline_is_sound(const struct timeline *timeline);
void timeline_restore(struct timeline *timeline, uint64_t start);

/* Adds intervals until the last one holds the stamp. */
void timeline_advance(struct timeline *timeline, uint64_t stamp, uint64_t live_bytes,
                      uint64_t allocations);
