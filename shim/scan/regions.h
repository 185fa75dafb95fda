/* The memory that the process can write to or has written to, divided by what each part is for.
 * Only the thread that has stopped the others may use it. */
#pragma once

#include "format/record.h"
#include "scan/pages.h"
#include "scan/spans.h"
#include "scan/world.h"

struct region {
    struct span span;
    uint64_t whose;        /* a tid or a module's key */
    uintptr_t bias;        /* of that module; for thread-local data, that thread's pointer */
    uintptr_t stack_floor; /* the start of its mapping, if a guard page lies just below */
    uint8_t kind;          /* range_kind */
    uint8_t backing;
    bool readable, swapped;
};

/* A mapping that adds to the RSS, whether or not it can hold data. */
struct resident_vma {
    struct span span;
    size_t bytes;
    uint8_t kind; /* resident_kind */
    bool shares_pages;
};

struct regions {
    struct region *items; /* in order of address */
    size_t count, capacity;
    /* Every range that could contain a block, whatever its protection is now. */
    struct spans targets;
    struct spans constants,
        code; /* the modules' read-only data that could be a vtable; their code */
    struct resident_vma *resident;
    size_t resident_count, resident_capacity;
    int error;
    bool unsure_of_stacks; /* some dead stack may be listed as something else */
};

/* Set by heapsake_pool_alloc. From then on, a module's static data could contain a block too. */
extern _Atomic bool pool_pieces_declared;

/* Lists the mappings and the modules. */
void regions_list(struct regions *regions);

/* Sets the kind of the listed regions within a span, replacing their earlier kind. */
void regions_mark(struct regions *regions, struct span span, int kind, uint64_t whose);
void regions_mark_thread_locals(struct regions *regions, struct span span, uint32_t tid,
                                uintptr_t thread_pointer);

/* The region that contains an address, or null. The next regions_mark invalidates the pointer. */
const struct region *regions_find(const struct regions *regions, uintptr_t address);

#define UNTAGGED_LIMIT (UINT64_C(1) << 48)

/* Strips the high bits, in which lock-free lists and interpreters keep tags. `all` covers every
 * target. */
static ALWAYS_INLINE uintptr_t untagged(uintptr_t word, struct span all)
{
    return likely(all.end <= UNTAGGED_LIMIT) || !span_has(all, word) ? word & (UNTAGGED_LIMIT - 1)
                                                                     : word;
}

/* A word without its tag if it looks like a pointer to a block, and else 0. */
static inline uintptr_t regions_pointer(const struct regions *regions, uintptr_t word)
{
    word = untagged(word, spans_extent(&regions->targets));
    return spans_find(&regions->targets, word) ? word : 0;
}
