/* Fills in a checkpoint from its graph. Each kind of finding has a file. */
#pragma once

#include "graph/members.h"
#include "graph/paths.h"
#include "graph/typing.h"

/* Both arrays are by rank. The apex has rank 0, and a node ranks after all that dominate it. */
struct dominator_tree {
    uint32_t count;
    uint32_t *nodes;
    uint32_t *dominators; /* the rank of the immediate one */
    bool is_exact;        /* no edge was left out */
};

struct chain_end {
    uint32_t block;
    uint64_t hits;
};

typedef ARRAY(struct chain_end) chain_ends;

/* One occurrence of a sentinel's bytes. */
struct hit {
    uint32_t sentinel; /* its index in the checkpoint */
    uint32_t node;     /* a block or a holder; HOLDER_NOTHING for residue */
};

/* What a command wants to know, beyond what is always found. */
struct wishes {
    const char *root; /* the named root at which the asked chains start; null is any root */
    const char *type; /* of the asked blocks, as a user wrote it; null is any type */
    unsigned extras;
    size_t types_min; /* how many types to list by each figure, if that is more than `top` */
    bool skips_exclusive;
};

struct findings {
    struct checkpoint *checkpoint;
    const struct graph *graph;
    struct wishes wishes;
    /* For leaks_find. A class has the blocks of every occurrence of a phase. */
    const struct era *eras;
    chain_ends asked; /* this and the next last only while findings_make runs */
    struct members members;
    struct paths paths;     /* to every block */
    size_t reachable_count; /* how many of the nodes in `paths` a holder leads to */
    ARRAY(struct hit) hits;
    ARRAY(chain_ends) hit_blocks; /* by sentinel */
    ARRAY(uint32_t) root_holders; /* by the checkpoint's roots */
};

/* findings.c: fills in all but the leaks, which may be found later from the same paths. */
void findings_make(struct findings *findings);
void findings_free(struct findings *findings);

/* asked.c */
chain_ends asked_find(const struct findings *findings);
uint64_t asked_retained_bytes(const struct findings *findings);

/* chains.c: ends that the paths do not reach are left out. */
void chains_build(struct chains *chains, const struct paths *paths, const chain_ends *ends);
/* Just the root and the steps of one block's path. */
struct chain chain_to(const struct paths *paths, uint32_t block);
/* As chains_build, but the blocks of a cycle all count for one chain. */
struct cycles;
void chains_build_lost(struct chains *chains, const struct cycles *cycles, const chain_ends *ends);

/* dominators.c: with the paths' weaknesses, only the edges that they prefer count. */
struct dominator_tree dominators_find(const struct graph *graph, const uint8_t *weaknesses);
/* Adds the lost blocks, each below the block through which the paths reach it. */
void dominators_add_lost(struct dominator_tree *tree, const struct paths *paths);
void dominators_free(struct dominator_tree *tree);

/* hits.c */
void hits_count(struct findings *findings);

/* roots.c: the first calls `visit` with the paths from each named root alone. */
void roots_measure_reach(struct findings *findings,
                         void (*visit)(struct findings *, size_t root, const struct paths *));
void roots_measure_exclusive(struct findings *findings, const struct dominator_tree *tree);

/* holders.c: fills in the lists that `extras` names. `dominators` needs an exact tree. */
void holders_rank(struct findings *findings, const struct dominator_tree *tree, unsigned extras);

/* retention.c: the tree has the lost blocks too. Without one, nothing is retained. */
void retention_by_type(struct findings *findings, const struct dominator_tree *tree, size_t top);
int types_by_bytes(const void *first, const void *second);
/* Marks the unknown and the first `top` types by each figure, and sorts them all by bytes. */
void types_mark_listed(type_shares *rows, size_t top);

/* type_details.c: the checkpoint's list of types must be still uncut. */
void type_details_find(struct findings *findings);

/* difference.c */
void difference_find(struct findings *findings);

/* growth.c */
void growth_find(struct findings *findings);

/* containers.c */
void containers_find(struct findings *findings);

/* leaks.c: a lost block that is not in `live` was freed after the checkpoint. Null means none was.
 */
void leaks_find(struct findings *findings, const struct block_table *live);
