/* Judges how likely a root or a pointer is to be a block's real owner, and not an iterator, a back
 * pointer or a stale word. This chooses among paths; it never decides what is reachable. */
#pragma once

#include "graph/typing.h"

/* The bits of a path's weakness, of which less is better. The lowest two rank the roots. */
enum weakness {
    /* A pointer's flaw: it leads into a block's middle, and no type says that it should. */
    WEAK_INTERIOR = 4,
    /* A root's: nothing says what it is, or whether the program will read it again. */
    WEAK_ANONYMOUS = 8,
    /* A pointer's flaw: it is a plain one, to a block that a container owns. */
    WEAK_BORROWED = 16,
    /* A pointer's flaw: the types say that it keeps nothing alive. It is a weak pointer, an
     * iterator, a link back to a container, or a stale word in a container's spare room. */
    WEAK_IDLE = 32,
    /* A root's: it is an exemption, and so holds only what would else be lost. */
    WEAK_EXEMPT = 64,
    WEAKNESSES = 128
};

/* Sets the graph's `flaws`, `is_part` and `owned`. */
void ownership_find(struct graph *graph);

unsigned holder_weakness(const struct holder *holder);

/* Whether a block is a node or a table of a container that can have many elements. */
bool is_container_part(const struct graph *graph, uint32_t block);

static inline bool edge_can_hold(const struct graph *graph, const struct edge *edge)
{
    return !(graph->flaws[edge - graph->edges.items] & WEAK_IDLE);
}

/* Of the blocks of a lost cycle, the one with the lowest rank stands for it: one that no container
 * owns if possible, and then the kind that the program allocated first. */
size_t head_rank(const struct graph *graph, uint32_t block);
size_t head_ranks(const struct graph *graph);
