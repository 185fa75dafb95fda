/* The memory that the process can write to or has written to, divided by what each part is for.
 * Only the thread that has stopped the others may use it. */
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
    /* Every range that could contain a block, whatever its protection is now. Sorted. */
    struct span *targets;
    size_t target_count, target_capacity;
    int error;
    bool unsure_of_stacks; /* some dead stack may be listed as something else */
};

/* Set by heapsake_pool_alloc. From then on, a module's static data could contain a block too. */
extern _Atomic bool pool_pieces_declared;

/* Lists the mappings and the modules. */
void regions_list(struct regions *regions);

/* Sets the kind of the listed regions within a span, replacing their earlier kind. */
void regions_mark(struct regions *regions, struct span span, int kind, uint64_t whose);

/* The region that contains an address, or null. The next regions_mark invalidates the pointer. */
const struct region *regions_find(const struct regions *regions, uintptr_t address);
