/* What a first replay found that a filter lets through. A second replay, given this, still follows
 * every block, but counts and tells of only those. Checkpoints stay those of the whole heap. */
#pragma once

#include "model/hiding.h"

struct block_mask {
    ARRAY(bool) passes; /* for each block, in the order in which they are allocated or inherited */
    size_t blocks_by_peak; /* how many of them there have been at the unfiltered peak */
    const char *owner;     /* that a block must also have just now, or null */
    struct hiding hiding;
    size_t blocks_seen;
};

static inline void block_mask_free(struct block_mask *mask)
{
    array_free(&mask->passes);
    hiding_free(&mask->hiding);
}
