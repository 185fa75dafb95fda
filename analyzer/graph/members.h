/* For each block, the nearest member of one of the program's own types, or else the variable, on
 * the path that leads to it. A container's insides and elements all have the container's member,
 * and so do the nodes of a list or a tree that the program has made itself. */
#pragma once

#include "graph/paths.h"

/* What the last pointer of a block's path says of the block. */
enum holding {
    HELD_UNKNOWN,  /* the pointer is in no known member */
    HELD_AS_VALUE, /* it is a plain pointer, or a smart one */
    HELD_INSIDE,   /* the block is a container's buffer, node or table */
};

struct held {
    uint32_t member : 28; /* its index in `names` */
    uint32_t how : 2;
    uint32_t is_direct : 1;   /* the pointer itself is in that member */
    uint32_t is_variable : 1; /* and that is a variable of a Python class or coroutine */
};

struct members {
    struct held *held; /* by node; null if the graph has no types */
    ARRAY(struct member_name) names;
};

struct members members_find(const struct paths *paths);

/* Returns, by node, the member that is credited with it. The graph must have types.
 *
 * The strings in the entries of a cache belong to the cache's member, not to the entry's, so a
 * block has the member of the block before it on its path. It has its own nearest member where that
 * is in a variable or in the only block of its type, such as the server. `by_age` adds where a new
 * block hangs from an old one, since that is where something grew. */
uint32_t *members_credit(const struct members *members, const struct paths *paths, bool by_age);

void members_free(struct members *members);
