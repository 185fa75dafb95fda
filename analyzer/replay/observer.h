/* Follows a replay as it happens, for what needs more than its results, such as an export. */
#pragma once

#include "model/process.h"

enum event_kind {
    EVENT_ALLOCATED,
    EVENT_FREED,
    /* Live bytes that are inherited, change owner, or move between a block and its pieces. */
    EVENT_GAINED,
    EVENT_GAVE_UP,

    EVENT_TIME, /* nothing before this moment is still to come */
    EVENT_PHASE_BEGAN,
    EVENT_PHASE_ENDED,
    EVENT_CHECKPOINT,
    EVENT_COUNTER,
    EVENT_RSS,
    EVENT_PEAK,  /* of the unfiltered run; only a replay with a mask knows it in time */
    EVENT_ENDED, /* of the process image, whose figures are now final */
};

/* What does not belong to its kind is zero. Of the pointers, only `process` outlasts the call. */
struct replay_event {
    enum event_kind kind;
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
    void (*on_event)(void *context, const struct replay_event *event);
    void *context;
    bool wants_blocks; /* the first four kinds */
};
