/* Replays the pieces of a program's own pools, as struct pools describes them. */
#include "replay/image.h"

enum {
    PAGE = 4096
};

#define ADDRESS_LIMIT (UINT64_C(1) << 56)

static struct block *live_piece(struct image *image, const struct extent *extent)
{
    return extent ? blocks_find(&image->blocks, extent->start | PIECE_TAG) : NULL;
}

struct block *pools_piece_around(struct image *image, uint64_t address)
{
    return live_piece(image, extents_find(&image->pools.pieces, address));
}

/* Searches every block for one whose usable bytes hold the address. If the page has no block at
 * all, that is cached. */
static struct block *search_page(struct image *image, uint64_t address)
{
    uint64_t page = address / PAGE * PAGE;
    bool in_heap = false;
    BLOCKS_EACH (block, &image->blocks) {
        if (block->address & PIECE_TAG)
            continue;
        if (block_covers(block, address))
            return block;
        in_heap |= block->address < page + PAGE && block->address + block_usable(block) >= page;
    }
    if (!in_heap)
        extents_add(&image->pools.backings, (struct extent){page, .end = page + PAGE});
    return NULL;
}

/* The block that a piece at this address is cut from, or null. */
static struct block *find_backing(struct image *image, uint64_t address)
{
    const struct extent *known = extents_find(&image->pools.backings, address);
    if (known)
        return blocks_find(&image->blocks, known->block ?: address);
    const struct mapping *mapping = mappings_find(&image->mappings, address);
    if (mapping && !mapping->allocators)
        return NULL;
    return blocks_around(&image->blocks, address) ?: search_page(image, address);
}

static void free_piece(struct image *image, struct block *piece, uint64_t lender, uint64_t stamp)
{
    uint64_t size = piece->size;
    heap_release(image, piece, stamp);
    struct block *backing = blocks_find(&image->blocks, lender);
    if (backing && backing->pooled)
        heap_lend(image, backing, -(int64_t)MIN(size, backing->slack), stamp);
}

/* Frees each piece that overlaps a range. `range.block` is being freed, so it gets no bytes back.
 */
static void free_pieces(struct image *image, struct extent range, uint64_t stamp)
{
    const extent_set *pieces = &image->pools.pieces;
    for (const struct extent *extent = extents_first_after(pieces, range.start);
         extent && extent->start < range.end; extent = extents_first_after(pieces, extent->end)) {
        struct block *piece = live_piece(image, extent);
        if (piece)
            free_piece(image, piece, extent->block == range.block ? 0 : extent->block, stamp);
    }
}

static void ignore_piece(struct image *image, const char *reason)
{
    image_warn(image, "a call to heapsake_pool_alloc was ignored: %s", reason);
}

/* Moves a piece's bytes out of the block at `lender`. False if that has too few. */
static bool borrow(struct image *image, uint64_t lender, uint64_t size, uint64_t stamp)
{
    struct block *backing = blocks_find(&image->blocks, lender);
    if (!backing || size > backing->size || size > UINT32_MAX - backing->slack)
        return false;
    const struct extent *known = extents_find(&image->pools.backings, lender);
    if (!known || known->block != lender)
        extents_add(&image->pools.backings,
                    (struct extent){lender, lender + block_usable(backing), lender});
    backing->pooled = true;
    heap_lend(image, backing, (int64_t)size, stamp);
    return true;
}

static void allocate_piece(struct image *image, const struct event *event, struct record piece)
{
    uint64_t start = piece.address, stamp = event->stamp;
    if (!start)
        return;
    if (start >= ADDRESS_LIMIT || piece.size >= ADDRESS_LIMIT - start) {
        ignore_piece(image, "no memory has such an address or size");
        return;
    }
    const struct block *backing = find_backing(image, start);
    uint64_t lender = backing ? backing->address : 0;
    if (backing && start + piece.size > lender + block_usable(backing)) {
        ignore_piece(image, "the piece runs past the end of the block that it is in");
        return;
    }

    /* An arena may start over without freeing each piece. */
    struct extent extent = {start, .end = start + MAX(piece.size, 1)};
    free_pieces(image, extent, stamp);
    if (lender && !borrow(image, lender, piece.size, stamp)) {
        ignore_piece(image, "its block's pieces would exceed the block's requested size, or 4 GiB");
        return;
    }
    extent.block = lender;
    extents_add(&image->pools.pieces, extent);
    forks_log_piece(image, stamp, extent, true);
    piece.address |= PIECE_TAG;
    heap_apply(image, &(struct event){piece, stamp, event->lane}, 1);
}

static void free_piece_at(struct image *image, uint64_t address, uint64_t stamp)
{
    const struct extent *extent = extents_find(&image->pools.pieces, address);
    struct block *piece = extent && extent->start == address ? live_piece(image, extent) : NULL;
    if (piece)
        free_piece(image, piece, extent->block, stamp);
    else if (address)
        image_warn(image, "heapsake_pool_free was given an address that is not a live piece's");
}

void pool_note(struct image *image, const struct event *event, const struct note *note)
{
    const uint64_t *n = note->numbers;
    image_unsort_blocks(image);
    if (note->type == NOTE_POOL_ALLOC)
        allocate_piece(image, event, (struct record){RECORD_ALLOC, n[0], n[1], .stack = n[2]});
    else
        free_piece_at(image, n[0], event->stamp);
}

static void release(struct image *image, struct extent range, uint64_t stamp)
{
    if (range.start >= range.end)
        return;
    free_pieces(image, range, stamp);
    extents_remove(&image->pools.pieces, range.start, range.end);
    extents_remove(&image->pools.backings, range.start, range.end);
    forks_log_piece(image, stamp, range, false);
}

void pools_release(struct image *image, uint64_t start, uint64_t end, uint64_t stamp)
{
    release(image, (struct extent){start, .end = end}, stamp);
}

void pools_release_block(struct image *image, const struct block *block, uint64_t stamp)
{
    uint64_t start = block->address;
    release(image, (struct extent){start, start + MAX(block_usable(block), 1), start}, stamp);
}
