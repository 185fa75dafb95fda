#include "heap/heap_pages.h"

bool block_may_be_mapped_alone(const struct block *block)
{
    uint64_t offset = block->address % HEAP_PAGE_BYTES;
    uint64_t spare = -(block->address + block_usable(block)) % HEAP_PAGE_BYTES;
    return (offset & (offset - 1)) == 0 && spare <= sizeof(uint64_t);
}

/* A block in an arena can look like that by chance, but then the page before it is heap too. */
static bool is_mapped_alone(const struct heap_pages *pages, const struct block *block)
{
    enum {
        HEADER_BYTES = 16
    };
    return block_may_be_mapped_alone(block) &&
           !extents_find(&pages->extents, block->address - HEADER_BYTES - 1);
}

void heap_pages_add_slowly(struct heap_pages *pages, const struct block *block, bool of_glibc)
{
    uint64_t last = block->address + MAX(block_usable(block), 1) - 1;
    struct extent extent = {block->address & -(uint64_t)HEAP_PAGE_BYTES,
                            .end = (last | (HEAP_PAGE_BYTES - 1)) + 1};
    if (extent.end <= extent.start || (of_glibc && is_mapped_alone(pages, block)))
        return;
    const struct extent *known = extents_find(&pages->extents, extent.start);
    if (known && known->end >= extent.end) {
        extent = *known;
    } else {
        const struct extent *before = extents_find(&pages->extents, extent.start - 1);
        const struct extent *after = extents_find(&pages->extents, extent.end);
        extent.start = before ? before->start : extent.start;
        extent.end = after ? after->end : extent.end;
        extents_add(&pages->extents, extent);
    }
    *heap_pages_recent(pages, block->address) = extent;
}

void heap_pages_remove(struct heap_pages *pages, uint64_t start, uint64_t end)
{
    const struct extent *first = extents_first_after(&pages->extents, start);
    if (!first || first->start >= end)
        return;
    extents_remove(&pages->extents, start, end);
    memset(pages->recent, 0, sizeof pages->recent);
}
