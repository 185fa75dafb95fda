/* What is known of how each allocator holds memory, and of the settings that change that. It only
 * decides which free bytes count as pinned, and what advice is given; no verdict on blocks rests on
 * it. The tests follow each piece of advice on every version in docs/limits.md. */
#pragma once

#include "heap/blocks.h"
#include "heap/extents.h"
#include "model/process.h"

struct allocator {
    const char *name; /* how the name in a trace starts */
    /* The slab that a block is in: the pages that cannot be given back while it lives. The caller
     * checks that the blocks in it have one size. It is empty if that is just the block's pages. */
    struct extent (*slab_of)(const struct block *block, uint64_t page_bytes);
    const char *decay_setting; /* gives free pages back at once; or null */
    uint64_t header_bytes;     /* before each block */
};

/* One that is not known has a row with nothing in it. */
const struct allocator *allocator_of(const struct process *process);

/* The evidence for advice, which only the division of the RSS can gather. */
struct heap_survey {
    uint64_t reusable_bytes; /* free pages that have held blocks */
    /* Under glibc: the part of those that is above every block of a thread's heap, and how many
     * heaps have any. */
    uint64_t top_bytes;
    size_t heaps;
    /* Pinned by long-lived sites alone: in all, the site with the most, and their lines. */
    uint64_t movable_bytes;
    uint32_t movable_stack;
    size_t movable_lines;
};

/* Adds the remedies that the figures bear out. `peak_bytes` is the heap's peak so far. */
void allocator_advise(struct resident *resident, const struct process *process,
                      const struct heap_survey *survey, uint64_t peak_bytes);
