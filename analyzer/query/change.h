/* How the heap changed between two marks of a sampled run, in all and by call site. */
#pragma once

#include "model/filter.h"
#include "model/run.h"

/* A sample that is live at both marks adds nothing to the growth, nor to its margin. So a small
 * leak shows beside a large heap that stays as it is. */
struct change {
    uint32_t stack;
    struct estimate before, survivors, added;
    int64_t bytes, blocks; /* the growth */
    uint64_t margin;       /* of those bytes */
};

struct changes {
    struct mark_pair marks;
    struct change total;
    /* Those that clearly grew, those that clearly shrank, and the rest; each the largest first. */
    ARRAY(struct change) sites;
};

/* Whether it is more than chance is likely to give. */
static inline bool change_is_clear(const struct change *change)
{
    return (uint64_t)llabs(change->bytes) > change->margin;
}

static inline uint64_t change_bytes_after(const struct change *change)
{
    return change->survivors.amount.bytes + change->added.amount.bytes;
}

/* `hidden` has the frames to take out of stacks, which adds stacks to the run. */
struct changes changes_find(struct run *run, const struct process *process, struct mark_pair marks,
                            const filter *hidden);

static inline void changes_free(struct changes *changes)
{
    array_free(&changes->sites);
}
