/* The memory that the process can write to or has written to, cut up by what each part is for. Only
 * the thread that holds the world stopped may use it. */
#pragma once

#include "format/record.h"
#include "scan/pages.h"
#include "scan/world.h"

struct region {
    struct span span;
    uint64_t whose;        /* a tid or a module's key */
    uintptr_t bias;        /* of that module */
    uintptr_t stack_floor; /* the start of its mapping, if a guard page lies just below */
    uint8_t kind;          /* range_kind */
    uint8_t backing;
    bool readable, swapped;
};

struct regions {
    struct region *items; /* in order of address */
    size_t count, capacity;
    /* All that could hold a block, whatever its protection is now. In order of address. */
    struct span *targets;
    size_t target_count, target_capacity;
    int error;
    bool unsure_of_stacks; /* some dead stack may be listed as something else */
};

/* Once the program has declared a piece of a pool, a module's own data could hold a block too. */
extern _Atomic bool pool_pieces_declared;

/* Lists the mappings and the modules. */
void regions_list(struct regions *regions);

/* Says what the writable part of a span is for, over whatever was said before. */
void regions_mark(struct regions *regions, struct span span, int kind, uint64_t whose);

/* The region that holds an address, or null. It moves at the next mark. */
const struct region *regions_find(const struct regions *regions, uintptr_t address);
