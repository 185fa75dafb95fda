/* Sorts the paths to some blocks by shape. A path's shape is its root, and the members and the
 * kinds of blocks that it passes, with repeats and a container's own links left out: the tenth node
 * of a list or a map has the shape of the first. Shapes that begin alike form a tree. */
#pragma once

#include "graph/cycles.h"

/* What tells a shape from the others. */
struct shape_key {
    const char *member, *container;
    uint32_t parent; /* 0 for a root */
    uint32_t kind;   /* of its blocks or its root, or ANY_PART */
    uint32_t cycle;  /* the shape of the lost cycle that its blocks are in, or 0 */
    /* Its parent is a container, and has the shapes of all that its blocks' payloads lead to. */
    uint32_t is_part;
};

/* The kind of a container's shape, which has no blocks of its own but those of its parts. */
#define ANY_PART UINT32_MAX

/* The paths that make up one chain. */
struct chain_tally {
    struct amount amount;
    uint64_t hits;
    uint32_t block; /* at the end of the shortest */
    uint32_t shortest, longest;
};

struct shape {
    struct shape_key key;
    uint32_t first; /* the first of its blocks, or its root */
    struct branch branch;
    struct chain_tally chain;
};

struct memo {
    uint32_t shape;  /* 0 until it is known */
    uint32_t length; /* 0 for a part of a container that no path to an end passes */
};

struct shapes {
    const struct paths *paths;
    const struct cycles *cycles; /* or null */
    struct memo *memos;          /* by node */
    uint32_t *entered_at;        /* by block of a cycle: the shape at which its path entered that */
    ARRAY(struct shape) list;    /* the first is none; each comes after its parent */
    struct map index;
    ARRAY(uint32_t) waiting;
};

void shapes_start(struct shapes *shapes, const struct paths *paths, const struct cycles *cycles);
void shapes_free(struct shapes *shapes);

/* Counts the path to a block that is reached. */
void shapes_add_end(struct shapes *shapes, uint32_t block, uint64_t hits);

/* Afterwards: counts the containers' other parts too, which no such path passes. */
void shapes_complete_containers(struct shapes *shapes);

/* The shape that stands for a block in the tree: its own, or for a part, its container's. */
static inline uint32_t shapes_shown_for(const struct shapes *shapes, uint32_t node)
{
    const struct shape_key *key = &shapes->list.items[shapes->memos[node].shape].key;
    return key->is_part ? key->parent : shapes->memos[node].shape;
}

/* Where a listed chain ends, and for one that goes round a cycle, where it enters that. */
struct chain_tip {
    uint32_t last, entry;
};

/* branches.c: makes the chains' tree. `tips` has a row of blocks for each chain in their list. */
void branches_make(struct chains *chains, struct shapes *shapes, const struct chain_tip *tips);
