/* The dominator tree with its alike blocks grouped, which holders.c makes and lists, and
 * holder_details.c lists at more length. */
#pragma once

#include "graph/findings.h"

/* The first is the apex, and each comes after its parent. */
struct group {
    uint64_t likeness;
    uint32_t parent, depth;
    uint32_t node;                      /* the first */
    uint32_t first_child, next_sibling; /* the largest first */
    struct amount own, dominated;
};

typedef ARRAY(struct group) group_list;

struct grouping {
    const struct findings *findings;
    const struct held *held; /* or null to go by kind alone */
    const char **type_names; /* by number */
    group_list groups;
    struct map index;
    uint32_t *group_of; /* by rank in the dominator tree */
    bool *too_deep;     /* likewise: its own group would be below the last level */
};

struct dominator describe_group(const struct grouping *grouping, const struct group *group);

/* What a nested entry must dominate to be in a report: a tenth of what its top entry does. */
static inline uint64_t least_reported(const struct group *top)
{
    return MAX(top->dominated.bytes / 10, 1);
}

void holder_details_find(const struct grouping *grouping, const struct dominator_tree *tree);
