/* Finds the cycles among the lost blocks, and groups them by shape.
 *
 * A cycle is a strongly connected component: the most blocks that all lead to each other, or one
 * that points at its own start. A container's own links make none, nor do weak pointers. Cycles
 * have one shape if the same kinds of blocks point at each other by the same members, however many
 * blocks they have. */
#pragma once

#include "graph/steps.h"

struct cycles {
    const struct paths *paths;
    /* All by block, and 0 for none. */
    uint32_t *component; /* a number for the cycle that it is in */
    uint32_t *nearest;   /* the shape of the last cycle on its path: its index plus one */
    uint32_t *marks;     /* scratch; zero between uses */
};

/* The lost blocks are those in the paths' order from `first_lost` on. `shapes` gets the largest
 * first. */
void cycles_find(struct cycles *cycles, const struct paths *paths, size_t first_lost,
                 cycle_list *shapes);
void cycles_free(struct cycles *cycles);

/* Extends a path that ends in a cycle's block by a shortest way round it, all but the closing edge,
 * which it returns. There is none from a container's part that has only links. */
struct closing_edge cycles_go_round(const struct cycles *cycles, hop_list *hops);
