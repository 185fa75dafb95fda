/* Turns blocks, mappings and ranges into a keyframe's tables, and back. */
#include "replay/keyframe.h"

enum block_flags {
    FLAG_EXEMPTION = 3,
    FLAG_EMPTY_ARRAY = 4,
    FLAG_STRANDED = 8,
    FLAG_POOLED = 16,
    FLAG_NAMED = 32,
    FLAG_RESIZING = 64,
};

static struct stored_block block_store(const struct block *block, uint64_t *end)
{
    int64_t gap = (int64_t)(block->address - *end);
    *end = block->address + block_usable(block);
    return (struct stored_block){gap,
                                 block->size,
                                 block->slack,
                                 block->source,
                                 block->era,
                                 block->owner,
                                 block->exemption | block->empty_array * FLAG_EMPTY_ARRAY |
                                     block->stranded * FLAG_STRANDED | block->pooled * FLAG_POOLED |
                                     block->named * FLAG_NAMED | block->resizing * FLAG_RESIZING};
}

static struct block block_restore(const struct stored_block *stored, uint64_t *end,
                                  uint32_t inherited_sources)
{
    uint32_t flags = stored->flags;
    struct block block = {*end + stored->gap,
                          stored->size,
                          stored->slack,
                          stored->source,
                          stored->era,
                          stored->owner,
                          .exemption = flags & FLAG_EXEMPTION,
                          .empty_array = !!(flags & FLAG_EMPTY_ARRAY),
                          .stranded = !!(flags & FLAG_STRANDED),
                          .pooled = !!(flags & FLAG_POOLED),
                          .named = !!(flags & FLAG_NAMED),
                          .resizing = !!(flags & FLAG_RESIZING),
                          .inherited = stored->source < inherited_sources};
    *end = block.address + block_usable(&block);
    return block;
}

static extent_list extents_store(const extent_set *set)
{
    extent_list list = {0};
    for (size_t i = 0; set && i < set->count; i++)
        array_append(&list, set->items[i].list.items, set->items[i].list.count);
    return list;
}

static void extents_restore(extent_set *set, const extent_list *list)
{
    ARRAY_EACH (extent, list)
        if (set && extent->start < extent->end)
            extents_add(set, *extent);
}

struct memory_parts memory_of_image(struct image *image)
{
    return (struct memory_parts){
        &image->blocks,         &image->mappings,           &image->pools.pieces,
        &image->pools.backings, &image->heap_pages.extents, &image->residue,
        &image->roots,          &image->root_regions};
}

struct memory_parts memory_of_fork(struct fork *fork)
{
    return (struct memory_parts){&fork->blocks, &fork->mappings,    &fork->pieces,
                                 NULL,          &fork->heap_pages,  &fork->residue,
                                 &fork->roots,  &fork->root_regions};
}

struct stored_memory memory_store(struct memory_parts parts)
{
    struct stored_memory memory = {.pieces = extents_store(parts.pieces),
                                   .backings = extents_store(parts.backings),
                                   .heap_pages = extents_store(parts.heap_pages)};
    /* In order of address, neighbours are alike and the gaps between them are small. */
    struct block_table sorted = blocks_copy(parts.blocks);
    blocks_sort(&sorted);
    uint64_t end = 0;
    BLOCKS_EACH (block, &sorted)
        array_push(&memory.blocks, block_store(block, &end));
    blocks_free(&sorted);
    array_append(&memory.mappings, parts.mappings->list.items, parts.mappings->list.count);
    array_append(&memory.erased, parts.residue->erased.items, parts.residue->erased.count);
    array_append(&memory.roots, parts.roots->items, parts.roots->count);
    array_append(&memory.root_regions, parts.root_regions->items, parts.root_regions->count);
    return memory;
}

void memory_restore(struct memory_parts parts, const struct stored_memory *memory,
                    uint32_t inherited_sources)
{
    uint64_t end = 0;
    blocks_reserve(parts.blocks, memory->blocks.count);
    ARRAY_EACH (stored, &memory->blocks) {
        struct block block = block_restore(stored, &end, inherited_sources);
        if (block.address)
            blocks_put(parts.blocks, &block);
    }
    ARRAY_EACH (mapping, &memory->mappings)
        mappings_add(parts.mappings, *mapping);
    extents_restore(parts.pieces, &memory->pieces);
    extents_restore(parts.backings, &memory->backings);
    extents_restore(parts.heap_pages, &memory->heap_pages);
    ARRAY_EACH (hits, &memory->erased)
        residue_add_erased(parts.residue, hits->sentinel, 0, hits->count);
    array_append(parts.roots, memory->roots.items, memory->roots.count);
    array_append(parts.root_regions, memory->root_regions.items, memory->root_regions.count);
}

void memory_clear(struct memory_parts parts)
{
    blocks_free(parts.blocks);
    array_free(&parts.mappings->list);
    parts.mappings->allocator_bytes = 0;
    extents_free(parts.pieces);
    if (parts.backings)
        extents_free(parts.backings);
    extents_free(parts.heap_pages);
    residue_free(parts.residue);
    array_free(parts.roots);
    array_free(parts.root_regions);
}

struct stored_change change_store(const struct fork_change *change)
{
    struct stored_change stored = {change->stamp, .live = change->live};
    if (change->subject == OF_BLOCK)
        array_push(&stored.block, block_store(&change->block, &(uint64_t){0}));
    else if (change->subject == OF_MAPPING)
        array_push(&stored.mapping, change->mapping);
    else
        array_push(&stored.piece, change->piece);
    return stored;
}

struct fork_change change_restore(const struct stored_change *stored)
{
    if (stored->block.count)
        return (struct fork_change){
            stored->stamp, stored->live, OF_BLOCK,
            .block = block_restore(stored->block.items, &(uint64_t){0}, UINT32_MAX)};
    if (stored->mapping.count)
        return (struct fork_change){stored->stamp, stored->live, OF_MAPPING,
                                    .mapping = *stored->mapping.items};
    return (struct fork_change){stored->stamp, stored->live, OF_PIECE,
                                .piece = *stored->piece.items};
}
