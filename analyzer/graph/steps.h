/* Describes a path through the graph as a chain's steps, which outlast the graph. */
#pragma once

#include "graph/paths.h"

/* How many steps a very long chain keeps at each end. */
enum {
    END_STEPS = 16
};

/* One pointer of a path, and the block that it leads to. */
struct hop {
    uint32_t source;
    uint32_t edge; /* NO_NODE at the start of a lost structure or a loop */
    uint32_t block;
};

typedef ARRAY(struct hop) hop_list;

static inline struct hop hop_to(const struct paths *paths, uint32_t block)
{
    return (struct hop){paths->visits[block].parent, paths->visits[block].edge, block};
}

struct step step_of(const struct graph *graph, struct hop hop);

/* Blocks of one kind in a row are one step, but the hop at the index `apart` begins a new one. A
 * very long path keeps only the steps at either end. */
step_list steps_of(const struct graph *graph, const hop_list *hops, size_t apart);
