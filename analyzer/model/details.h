/* What EXTRA_DETAILS finds out at a checkpoint: longer lists than a terminal has room for, and what
 * each of them leaves out. */
#pragma once

#include "model/checkpoint.h"

/* How a block's type is known. docs/types.md describes each. */
enum type_source {
    SOURCE_LIBRARY_CALL,
    SOURCE_RESULT,
    SOURCE_VTABLE,
    SOURCE_POINTER,
    SOURCE_PEERS,
    SOURCE_PYTHON,
    TYPE_SOURCES
};

/* The blocks that one line of the program allocated. */
struct line_share {
    uint32_t stack; /* one of its stacks */
    struct amount amount;
};

/* The blocks with one nearest member, which are credited to one member. */
struct type_holder {
    struct member_name nearest, credited;
    bool is_nested; /* the two differ */
    struct amount amount;
};

struct type_detail {
    struct type_share share;
    uint64_t blocks_by_source[TYPE_SOURCES];
    ARRAY(struct line_share) lines;
    ARRAY(struct type_holder) holders;
    size_t line_count, holder_count; /* before those lists were cut */
};

/* An entry of the tree of holders. */
struct holder_detail {
    struct dominator entry;
    struct amount own; /* the entry's, with the items and attributes of Python objects */
    bool is_cut_below; /* it is at the last level, and retains more than that */
    size_t unlisted;   /* how many of its children are left out */
    /* Of the lines that allocated its own blocks, or for a root all that it retains. */
    struct line_share largest_line;
    size_t line_count;
    type_shares own_types; /* `own` by type, in no order; a name may repeat */
};

struct details {
    ARRAY(struct holder_detail) holders; /* in preorder */
    size_t unlisted_holders;             /* at the top of the tree */
    type_shares all_types;
    ARRAY(struct type_detail) types; /* of those that are listed */
};
