/* Finds the largest spike in a heap's timeline: a short peak far above what is usual. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* An interval of the timeline. */
struct level {
    uint64_t bytes; /* the most in it */
    double time;    /* how long the program ran in it, which leaves out pauses */
};

struct spike {
    uint64_t peak_bytes;      /* 0 if there is none */
    uint64_t base_bytes;      /* the heap on either side of it */
    uint64_t start, top, end; /* where it begins to rise, where it peaks, and where it is over */
    double time;              /* above half of its height */
    size_t count;             /* of it and of the others that rise at least half as far */
};

/* Its times are indexes of levels. The last level is the heap at the end, and takes no time. */
struct spike spike_find(const struct level *levels, size_t count);

/* How long it is above half of its height, by these levels' times. */
double spike_time_high(const struct spike *spike, const struct level *levels);
