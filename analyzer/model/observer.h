/* Follows a replay as it happens, for what needs more than its results, such as an export. */
#pragma once

#include "model/process.h"

enum news_kind {
    NEWS_BORN,
    NEWS_FREED,
    /* Live bytes that are inherited, change owner, or move between a block and its pieces. */
    NEWS_CAME,
    NEWS_WENT,

    NEWS_TIME, /* nothing before this moment is still to come */
    NEWS_PHASE_BEGAN,
    NEWS_PHASE_ENDED,
    NEWS_CHECKPOINT,
    NEWS_COUNTER,
    NEWS_RSS,
    NEWS_PEAK,  /* of the unfiltered run; only a replay with a sieve knows it in time */
    NEWS_ENDED, /* of the process image, whose figures are now final */
};

/* What does not belong to its kind is zero. Of the pointers, only `process` outlasts the call. */
struct news {
    enum news_kind kind;
    const struct process *process;
    void **state; /* the observer's own, for this image; null at first */
    uint64_t stamp;
    uint64_t time_ns; /* since the run began, by the clock readings so far; it never falls */

    uint64_t address;
    struct amount amount;
    struct origin origin;
    uint64_t sample_size; /* of a sample that is born: the size of each block that it stands for */
    uint32_t tid;
    uint32_t thread; /* its number in the process, from 1: the kernel reuses ids */
    uint32_t slot;   /* a small number that no other live block has; a checkpoint can change it */
    bool inheriting;
    const struct phase *phase;
    const struct checkpoint *checkpoint;
    const struct counter *counter;
    uint64_t rss_bytes;
};

struct observer {
    void (*hear)(void *context, const struct news *news);
    void *context;
    bool wants_blocks; /* the first four kinds */
};
