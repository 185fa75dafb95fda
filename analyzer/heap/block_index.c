#include "heap/block_index.h"

enum {
    GAP_MAX = 16 << 20,
    BLOCKS_PER_BUCKET = 2
};

static void add_cluster(struct block_index *index, size_t first, size_t end)
{
    const struct block *blocks = index->blocks;
    struct block_cluster cluster = {blocks[first].address, blocks[end - 1].address,
                                    .first_bucket = index->buckets.count};
    uint64_t span = cluster.last_start - cluster.start;
    while (span >> cluster.shift > (end - first) / BLOCKS_PER_BUCKET)
        cluster.shift++;
    array_push(&index->clusters, cluster);

    size_t count = (span >> cluster.shift) + 1;
    array_extend(&index->buckets, cluster.first_bucket + count + 1);
    uint32_t *buckets = index->buckets.items + cluster.first_bucket;
    for (size_t bucket = 0, block = first; bucket < count; bucket++) {
        while (block + 1 < end && blocks[block + 1].address - cluster.start <= bucket
                                                                                   << cluster.shift)
            block++;
        buckets[bucket] = block;
    }
    buckets[count] = end - 1;
}

void block_index_build(struct block_index *index, const struct block *blocks, size_t count)
{
    *index = (struct block_index){.blocks = blocks};
    for (size_t first = 0, end = 1; end <= count; end++) {
        assert(end == count || blocks[end - 1].address < blocks[end].address);
        if (end == count || blocks[end].address - blocks[end - 1].address > GAP_MAX) {
            add_cluster(index, first, end);
            first = end;
        }
    }
}

void block_index_free(struct block_index *index)
{
    array_free(&index->clusters);
    array_free(&index->buckets);
}

const uint32_t *block_index_bucket(const struct block_index *index, uint64_t address)
{
    const struct block_cluster *cluster = array_last_at_most(&index->clusters, start, address);
    if (!cluster)
        return NULL;
    uint64_t distance = MIN(address, cluster->last_start) - cluster->start;
    return &index->buckets.items[cluster->first_bucket + (distance >> cluster->shift)];
}

uint32_t block_index_search(const struct block_index *index, const uint32_t *bucket,
                            uint64_t address)
{
    if (!bucket)
        return NO_NODE;
    uint32_t low = bucket[0], high = bucket[1];
    while (low < high) {
        uint32_t middle = high - (high - low) / 2;
        if (index->blocks[middle].address <= address)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}
