/* Turns the paths to some blocks into chains, one for all the paths of a shape. A path's shape is
 * its root and the kinds of its blocks, without repeats: the tenth node of a list has the shape of
 * the first. */
#pragma once

#include "graph/paths.h"

struct chain_end {
    uint32_t block;
    uint64_t hits;
};

typedef ARRAY(struct chain_end) chain_ends;

/* Ends that the paths do not reach are left out. */
void chains_build(struct chains *chains, const struct paths *paths, const chain_ends *ends);
