#include "model/pools.h"

#include "model/image.h"

enum {
    PAGE = 4096
};

static struct pool *pool_at(const struct image *image, uint64_t address)
{
    struct pool *pool = array_last_at_most(&image->pools, start, address);
    return pool && address < pool->end ? pool : NULL;
}

static struct block *backing_of(struct image *image, const struct pool *pool)
{
    return pool && pool->is_block ? blocks_find(image_blocks(image), pool->start) : NULL;
}

static struct pool *add_pool(struct image *image, uint64_t address, uint64_t stamp)
{
    const struct mapping *mapping = mappings_find(&image->mappings, address);
    bool mapped = mapping && !mapping->allocators;
    struct block *block = mapped ? NULL : blocks_around(image_blocks(image), address);
    struct pool pool = {.start = address / PAGE * PAGE, .end = address / PAGE * PAGE + PAGE};
    if (mapped)
        pool = (struct pool){mapping->start, .end = mapping->end};
    if (block) {
        block->pooled = true;
        pool =
            (struct pool){block->address, block->address + block_usable(block), .is_block = true};
        forks_log(image, stamp, block, true);
    }

    /* A mapping can have grown over its neighbours. */
    const struct pool *before = array_last_at_most(&image->pools, start, address);
    size_t index = before ? before - image->pools.items + 1 : 0;
    pool.start = before && !block ? MAX(pool.start, before->end) : pool.start;
    pool.end =
        index < image->pools.count ? MIN(pool.end, image->pools.items[index].start) : pool.end;
    array_add(&image->pools);
    struct pool *place = &image->pools.items[index];
    memmove(place + 1, place, (image->pools.count - 1 - index) * sizeof *place);
    *place = pool;
    return place;
}

/* False if there is none. */
static bool free_piece(struct image *image, uint64_t address, uint64_t stamp)
{
    struct block *piece = blocks_find(image_blocks(image), address | PIECE_TAG);
    if (!piece)
        return false;
    uint64_t size = piece->size;
    heap_release(image, piece, stamp);
    struct block *backing = backing_of(image, pool_at(image, address));
    if (backing)
        heap_lend(image, backing, -(int64_t)MIN(size, backing->slack), stamp);
    return true;
}

void pools_allocate(struct image *image, const struct event *event, struct record piece)
{
    uint64_t address = piece.address;
    if (!address || address & PIECE_TAG)
        return;
    /* An arena may start over without freeing each piece. */
    free_piece(image, address, event->stamp);
    struct pool *pool = pool_at(image, address) ?: add_pool(image, address, event->stamp);
    struct block *backing = backing_of(image, pool);
    uint64_t lent = backing ? MIN(piece.size, backing->size) : 0;
    if (backing && (lent < piece.size || piece.size > pool->end - address ||
                    lent > UINT32_MAX - backing->slack)) {
        image_warn(image,
                   "a piece of a pool was ignored: it overlaps others or the end of its block, or "
                   "4 GiB of that block is in pieces");
        return;
    }
    if (backing)
        heap_lend(image, backing, (int64_t)lent, event->stamp);
    blocks_put(&pool->pieces, &(struct block){address, .size = piece.size});
    piece.address |= PIECE_TAG;
    heap_apply(image, &(struct event){piece, event->stamp, event->lane}, 1);
}

void pools_free_piece(struct image *image, uint64_t address, uint64_t stamp)
{
    if (address && !free_piece(image, address, stamp))
        image->process->totals.unknown_frees++;
}

static void release_pieces(struct image *image, struct pool *pool, uint64_t start, uint64_t end,
                           uint64_t stamp)
{
    struct block_table kept = {0};
    BLOCKS_EACH (piece, &pool->pieces) {
        if (piece->address >= start && piece->address < end)
            free_piece(image, piece->address, stamp);
        else
            blocks_put(&kept, piece);
    }
    blocks_free(&pool->pieces);
    pool->pieces = kept;
}

void pools_release(struct image *image, uint64_t from, uint64_t to, uint64_t stamp)
{
    if (from >= to)
        return;
    const struct pool *before = array_last_at_most(&image->pools, start, from);
    size_t index = before ? before - image->pools.items + (before->end <= from) : 0;
    while (index < image->pools.count && image->pools.items[index].start < to) {
        struct pool *pool = &image->pools.items[index];
        release_pieces(image, pool, from, to, stamp);
        if (pool->pieces.count)
            index++;
        else
            memmove(pool, pool + 1, (--image->pools.count - index) * sizeof *pool);
    }
}

pool_list pools_copy(const pool_list *pools)
{
    pool_list copy = {0};
    array_append(&copy, pools->items, pools->count);
    ARRAY_EACH (pool, &copy)
        pool->pieces = blocks_copy(&pool->pieces);
    return copy;
}

void pools_free(pool_list *pools)
{
    ARRAY_EACH (pool, pools)
        blocks_free(&pool->pieces);
    array_free(pools);
}
