/* Words the tree of chains, a row at a time, for the terminal and the page alike. */
#pragma once

#include "model/run.h"

enum row_role {
    ROW_ROOT,
    ROW_BLOCKS,
    ROW_CLOSING, /* the edge that closes a cycle */
    ROW_SKIPPED, /* in place of the middle of a very long chain */
    ROW_NOTE,    /* about the blocks above it */
};

struct chain_row {
    enum row_role role;
    uint32_t depth;
    char *pointer; /* ".cache_", "+16", or empty */
    char *title;   /* "25 × std::vector<char>, 1.00 MiB each" */

    /* Only a root's and blocks' rows have the rest. */
    struct amount held;
    struct amount ends;          /* those of its own blocks that were asked for */
    const struct origin *origin; /* null for a root */
};

typedef ARRAY(struct chain_row) chain_rows;

/* In preorder. They refer to the chains. */
chain_rows chain_rows_make(const struct run *run, const struct chains *chains);
void chain_rows_free(chain_rows *rows);
