/* The dominator tree of what is reachable, by Lengauer and Tarjan's algorithm with path
 * compression. A node dominates another if every path from a root to that one passes through it. */
#pragma once

#include "graph/graph.h"

/* Both arrays are by rank. The apex has rank 0, and a node ranks after all that dominate it. */
struct dominator_tree {
    uint32_t count;
    uint32_t *nodes;
    uint32_t *dominators; /* the rank of the immediate one */
};

struct dominator_tree dominators_find(const struct graph *graph);
void dominators_free(struct dominator_tree *tree);
