/* The figures of the chosen blocks, in every grouping that the viewer shows. All are exact. */
#pragma once

#include "query/selection.h"

struct shares {
    uint64_t allocations, allocated_bytes, bytes_at_peak, unfreed_bytes, temporary;
};

struct group {
    uint64_t key; /* a stack, a tid, a pid, or an index in the history's owners */
    struct shares shares;
};

struct groups {
    ARRAY(struct group) list;
    struct map index;
};

enum {
    SIZE_CLASSES = 64
};

struct breakdown {
    struct shares total;
    struct groups sites, owners, threads, processes;
    struct groups phases; /* by number in `paths`; each includes those nested in it */
    struct names paths;
    struct amount sizes[SIZE_CLASSES]; /* class N is up to 2^N bytes, and over half of that */
};

void breakdown_make(struct breakdown *breakdown, const struct choice *choice);
void breakdown_free(struct breakdown *breakdown);
