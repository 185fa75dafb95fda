/* Ranges of addresses that do not overlap, in order. They are kept in short runs, so that a change
 * stays cheap among millions. A zeroed set is empty. */
#pragma once

#include <stdint.h>

#include "base/array.h"

struct extent {
    uint64_t start, end;
    uint64_t block; /* the address of the block that it lies in, or 0 */
};

struct extent_run {
    uint64_t start; /* of its first; no run is empty */
    ARRAY(struct extent) list;
};

typedef ARRAY(struct extent_run) extent_set;

/* Each gives null if there is none. A change to the set moves its extents. */
const struct extent *extents_first_after(const extent_set *set, uint64_t address);
const struct extent *extents_find(const extent_set *set, uint64_t address);

/* Each replaces whatever was in its range. */
void extents_add(extent_set *set, struct extent extent);
void extents_remove(extent_set *set, uint64_t start, uint64_t end);

extent_set extents_copy(const extent_set *set);
void extents_free(extent_set *set);
