/* The figures that are worked out from a checkpoint's graph: one file for each. */
#pragma once

#include "graph/chains.h"
#include "graph/dominators.h"

/* One occurrence of a sentinel's bytes. */
struct hit {
    uint32_t sentinel; /* its index in the checkpoint */
    uint32_t node;     /* a block or a holder; HOLDER_NOTHING for residue */
};

struct findings {
    struct checkpoint *checkpoint;
    const struct graph *graph;
    const char *asked_root; /* the named root at which the asked chains start; null is any root */
    struct paths paths;     /* to every block */
    size_t reachable_count; /* of the nodes in those */
    ARRAY(struct hit) hits;
    ARRAY(chain_ends) hit_blocks; /* by sentinel */
    ARRAY(uint32_t) root_holders; /* by the checkpoint's roots */
};

/* findings.c: fills in all of the checkpoint but what is lost. The paths stay, for that. */
void findings_make(struct findings *findings);
void findings_free(struct findings *findings);

/* hits.c */
void hits_count(struct findings *findings);

/* roots.c: the first calls `visit` with the paths from each named root alone. */
void roots_measure_reach(struct findings *findings,
                         void (*visit)(struct findings *, size_t root, const struct paths *));
void roots_measure_exclusive(struct findings *findings, const struct dominator_tree *tree);

/* holders.c */
void holders_rank(struct findings *findings, const struct dominator_tree *tree);

/* difference.c */
void difference_find(struct findings *findings);

/* leaks.c: `live` has the blocks that were never freed, or is null if none has been since. */
void leaks_find(struct findings *findings, const struct block_table *live);
