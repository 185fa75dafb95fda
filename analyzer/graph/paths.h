/* One path to each block: the shortest of those that say the most about who owns it.
 *
 * A path's weakness is the bitwise or of its root's and of its pointers' flaws (ownership.h). The
 * search is breadth-first, and takes all the paths of one weakness before any weaker one. Among
 * those of one weakness, it takes first the ones that repeat a flaw least often. */
#pragma once

#include "base/bits.h"
#include "graph/graph.h"

struct visit {
    uint32_t parent; /* NO_NODE until it is reached */
    uint32_t edge;   /* from there; NO_NODE at the head of a lost structure */
    uint32_t root;   /* the holder at the start of its path */
};

struct paths {
    const struct graph *graph;
    struct visit *visits; /* by node */
    uint8_t *weaknesses;  /* by node */
    uint32_t *order;      /* the nodes that were reached, each after its parent */
    size_t count;
    uint64_t *reached; /* the same, and the excluded ones, as bits */
};

void paths_start(struct paths *paths, const struct graph *graph);
void paths_free(struct paths *paths);

/* Forgets all but the first `count` nodes that were reached. */
void paths_rewind(struct paths *paths, size_t count);

/* Reaches what a holder leads to, or with the apex, what any of them does. */
void paths_search(struct paths *paths, uint32_t start);

/* Keeps a block that is not reached out of later searches. It is given no path. */
void paths_exclude(struct paths *paths, uint32_t block);

enum lost_search {
    /* It ignores types and flaws, and enters a cycle at its lowest address. Direct leaks and what a
     * suppression covers go by this one, so that debug info changes no figure and no verdict. */
    LOST_BY_ADDRESS,
    /* It prefers owners' pointers, and enters cycles of the same kinds of blocks at the same kind.
     */
    LOST_BY_OWNER,
    /* The same, but it follows no pointer that keeps nothing alive. */
    LOST_APART,
};

/* Reaches all other blocks from HOLDER_NOTHING, through as few of them as will do: those that no
 * other points to, and one of each cycle that nothing outside it points to. */
void paths_search_lost(struct paths *paths, enum lost_search how);

static inline bool paths_reached(const struct paths *paths, uint32_t node)
{
    return bits_has(paths->reached, node);
}

static inline bool paths_lost(const struct paths *paths, uint32_t node)
{
    return paths->visits[node].root == graph_nothing(paths->graph);
}

/* Whether an edge from a reached node ends a path that is no weaker than its target's own. */
static inline bool paths_prefer(const struct graph *graph, const uint8_t *weaknesses,
                                uint32_t source, const struct edge *edge)
{
    /* Most paths have no weakness, and then the target's need not be fetched. */
    unsigned weakness = weaknesses[source] | graph->flaws[edge - graph->edges.items];
    return !weakness || weakness <= weaknesses[edge->target];
}
