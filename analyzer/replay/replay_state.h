/* The part of the replay's private state that all images share. */
#pragma once

#include "base/entry_bytes.h"
#include "replay/replay.h"

struct call {
    uint64_t module_key, address;
};

struct replay {
    struct run *run;
    const struct question *question;
    const struct observer *observer;
    const struct block_mask *mask;
    size_t masked_blocks_seen;
    struct hiding hiding, kind_hiding;
    /* Unless it is 0, only about this many ended phases, threads and checkpoints stay apart. */
    size_t history;
    bool follows, emits_blocks;
    /* If it is to write a keyframe: the most bytes of notes that a kept scan may have. Else 0. */
    uint64_t scan_bytes_max;
    entry_buffer keyframe; /* the part that has been read */
    bool is_restoring, has_damaged_keyframe;
    size_t earlier_gaps;      /* how many of the run's came with it */
    ARRAY(struct call) calls; /* by number */
    struct merge *merge;
    struct read_ahead *read_ahead; /* or null; while there is one, the merge is its thread's */
    enum limit *passed;
    struct map name_by_key;
    ARRAY(struct fork *) forks; /* forks whose child has not appeared yet */
    struct launch launch;       /* what `record` started */
    int wait_status;
    const char *last_name; /* that the launched process had last, or null */
    uint64_t child_faults; /* of the children that it waited for */
    uint64_t live_bytes;   /* summed over the images that have not ended */

    uint64_t clock_stamp, clock_ns, event_stamp, event_ns; /* times are since the start */
    struct replay_event block_event;

    int64_t skipped_ids; /* how many frame and stack ids are skipped and still undefined */
    uint64_t path_bytes;
};

static inline bool replay_allows(struct replay *replay, enum limit limit, uint64_t amount)
{
    return limit_allows(replay->passed, limit, amount);
}
