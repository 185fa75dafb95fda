/* The mappings of one process image: the program's own, and its allocator's. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

struct mapping {
    uint64_t start, end;
    uint32_t stack, owner, phase;
    bool allocators, of_file;
};

struct mappings {
    ARRAY(struct mapping) list; /* in order of address */
    uint64_t allocator_bytes;
};

/* Each replaces whatever was in its range. */
void mappings_add(struct mappings *mappings, struct mapping mapping);
void mappings_remove(struct mappings *mappings, uint64_t start, uint64_t end);

/* The index of the first that ends after an address. */
size_t mappings_first_after(const struct mappings *mappings, uint64_t address);

const struct mapping *mappings_find(const struct mappings *mappings, uint64_t address);
