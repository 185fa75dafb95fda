/* Ranks the reachable nodes in the order of a depth-first search from the apex, and gives the edges
 * between them by rank. That is all that the dominators need of a graph. */
#pragma once

#include "graph/paths.h"

enum {
    /* Arcs are filed by bands of ranks, each few enough to be sorted within the cache. */
    BAND_RANKS = 1 << 15,
    CHUNK_ARCS = 511
};

/* An edge that leads to a lower rank. */
struct arc {
    uint32_t source, target;
};

struct arc_chunk {
    uint32_t count;
    uint32_t earlier; /* the band's chunk before this one, or 0 */
    struct arc arcs[CHUNK_ARCS];
};

struct ranking_by_depth {
    uint32_t count;
    bool is_exact; /* no edge was left out */
    /* These three are by rank. */
    uint32_t *nodes;
    uint32_t *parents;
    uint32_t *least_sources; /* the lowest rank that has an edge to it */

    struct arc_chunk *chunks;
    uint32_t *last_chunks; /* by band of the arcs' targets, or 0 */
    /* Four words for each rank and one more, which the search has done with. Using them again
     * spares the kernel from clearing as many. */
    void *spare;
};

/* With the paths' weaknesses, only the edges that they prefer count. The caller frees each array.
 */
struct ranking_by_depth depth_first_rank(const struct graph *graph, const uint8_t *weaknesses);
