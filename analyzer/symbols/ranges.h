/* Finds the address ranges that hold an address. They may nest or overlap. A zeroed set is empty:
 * add to it, sort it once, then search it. */
#pragma once

#include <stdint.h>

#include "base/array.h"

struct range {
    uint64_t start, end;
    uint64_t reach; /* The greatest end up to here, which tells a search when to stop. */
    uint64_t value;
};

typedef ARRAY(struct range) range_list;

/* Ignores an empty range. */
void ranges_add(range_list *ranges, uint64_t start, uint64_t end, uint64_t value);
void ranges_sort(range_list *ranges);

/* Of the ranges that hold the address, the one that starts last, or null. */
const struct range *ranges_find(const range_list *ranges, uint64_t address);

/* The next one that holds it, which starts no later than `previous`, or null. */
const struct range *ranges_next(const range_list *ranges, uint64_t address,
                                const struct range *previous);
