/* The pages that have held a block since they were last mapped. They are the allocator's, however
 * it got them, so a pointer there that is in no live block is no root. A zeroed set is empty. */
#pragma once

#include <stdbool.h>

#include "heap/blocks.h"
#include "heap/extents.h"

enum {
    HEAP_PAGE_BYTES = 4096,
    /* The cache has an entry for each arena, since arenas are at least this far apart. */
    HEAP_RECENT_SHIFT = 26,
    HEAP_RECENT_COUNT = 64
};

struct heap_pages {
    extent_set extents; /* no two touch */
    struct extent recent[HEAP_RECENT_COUNT];
};

void heap_pages_add_slowly(struct heap_pages *pages, const struct block *block, bool of_glibc);

static inline struct extent *heap_pages_recent(struct heap_pages *pages, uint64_t address)
{
    return &pages->recent[(address >> HEAP_RECENT_SHIFT) % HEAP_RECENT_COUNT];
}

static inline void heap_pages_add(struct heap_pages *pages, const struct block *block,
                                  bool of_glibc)
{
    const struct extent *recent = heap_pages_recent(pages, block->address);
    if (block->address < recent->start || block->address + block_usable(block) >= recent->end)
        heap_pages_add_slowly(pages, block, of_glibc);
}

void heap_pages_remove(struct heap_pages *pages, uint64_t start, uint64_t end);

/* Whether a glibc block starts and ends where it would if it had a mapping to itself. glibc unmaps
 * such a block by a call that no hook sees. Tested on 2.36 to 2.43. */
bool block_may_be_mapped_alone(const struct block *block);
