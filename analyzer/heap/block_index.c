#include "heap/block_index.h"

enum {
    GAP_MAX = 16 << 20,
    BLOCKS_PER_BUCKET = 2
};

/* `distances` has every bit that any of the blocks' distances from the first has. */
static void add_cluster(struct block_index *index, size_t first, size_t end, uint64_t distances)
{
    const struct block *blocks = index->blocks;
    struct block_cluster cluster = {blocks[first].address, blocks[end - 1].address,
                                    .first_bucket = index->buckets.count};
    uint64_t span = cluster.last_start - cluster.start;
    unsigned grain_shift = distances ? __builtin_ctzll(distances) : 0;
    cluster.has_grains = span >> grain_shift >> GRAIN_BITS <= end - first;
    cluster.shift = cluster.has_grains ? grain_shift + GRAIN_BITS : 0;
    while (!cluster.has_grains && span >> cluster.shift > (end - first) / BLOCKS_PER_BUCKET)
        cluster.shift++;
    array_push(&index->clusters, cluster);

    size_t count = (span >> cluster.shift) + 1;
    array_extend(&index->buckets, cluster.first_bucket + count + 1);
    struct address_bucket *buckets = index->buckets.items + cluster.first_bucket;
    size_t begun = 0;
    for (size_t block = first; block < end; block++) {
        uint64_t distance = blocks[block].address - cluster.start;
        for (; begun <= distance >> cluster.shift; begun++)
            buckets[begun].first = begun << cluster.shift == distance ? block : block - 1;
        if (cluster.has_grains)
            buckets[begun - 1].starts |= 1U << (distance >> grain_shift) % (1 << GRAIN_BITS);
    }
    buckets[count].first = end - 1;
}

void block_index_build(struct block_index *index, const struct block *blocks, size_t count)
{
    *index = (struct block_index){.blocks = blocks};
    uint64_t distances = 0;
    for (size_t first = 0, end = 1; end <= count; end++) {
        assert(end == count || blocks[end - 1].address < blocks[end].address);
        distances |= blocks[end - 1].address - blocks[first].address;
        if (end == count || blocks[end].address - blocks[end - 1].address > GAP_MAX) {
            add_cluster(index, first, end, distances);
            first = end;
            distances = 0;
        }
    }
}

void block_index_free(struct block_index *index)
{
    array_free(&index->clusters);
    array_free(&index->buckets);
}
