/* Finds the block around any address in a sorted array, in one or two cache misses. */
#pragma once

#include "base/array.h"
#include "heap/blocks.h"

#define NO_NODE UINT32_MAX

enum {
    GRAIN_BITS = 5 /* a bucket has 2^5 grains */
};

/* Blocks that lie close together. Their addresses are divided into buckets of 2^shift bytes. */
struct block_cluster {
    uint64_t start, last_start;
    size_t first_bucket;
    unsigned shift;
    bool has_grains; /* each block starts where a grain does */
};

struct address_bucket {
    uint32_t first;  /* the last block that starts no later than the bucket does */
    uint32_t starts; /* a bit for each grain at which a block starts, if the cluster has grains */
};

struct block_index {
    const struct block *blocks; /* in order of address */
    ARRAY(struct block_cluster) clusters;
    ARRAY(struct address_bucket) buckets;
};

/* A search for the last block that starts at or before an address. Its three steps are apart so
 * that a caller with many can prefetch between them. */
struct block_search {
    const struct address_bucket *bucket; /* null if there is no such block */
    uint32_t grain;                      /* its bit, or 0 */
    bool is_at_grain;
    uint32_t first, last; /* the blocks that it may be */
};

void block_index_build(struct block_index *index, const struct block *blocks, size_t count);
void block_index_free(struct block_index *index);

/* Finds the bucket, and does not read it. */
static inline void block_index_begin(const struct block_index *index, uint64_t address,
                                     struct block_search *search)
{
    const struct block_cluster *cluster = array_last_at_most(&index->clusters, start, address);
    *search = (struct block_search){.first = NO_NODE, .last = NO_NODE};
    if (!cluster)
        return;
    uint64_t distance = MIN(address, cluster->last_start) - cluster->start;
    search->bucket = &index->buckets.items[cluster->first_bucket + (distance >> cluster->shift)];
    if (cluster->has_grains) {
        unsigned shift = cluster->shift - GRAIN_BITS;
        search->grain = 1U << (distance >> shift) % (1 << GRAIN_BITS);
        search->is_at_grain = cluster->start + (distance >> shift << shift) == address;
    }
}

/* Reads the bucket, and no block. Returns true if that shows a block to start at the address, as
 * one does for most pointers. It is then `first`. */
static inline bool block_index_narrow(struct block_search *search)
{
    const struct address_bucket *bucket = search->bucket;
    if (!bucket)
        return false;
    uint32_t passed = bucket->starts & (2 * search->grain - 1) & ~1U;
    search->first = bucket->first + __builtin_popcount(passed);
    search->last = search->grain ? search->first : bucket[1].first;
    return search->is_at_grain && bucket->starts & search->grain;
}

/* Returns the block, or NO_NODE. No branch depends on a block, since none could be predicted. */
static inline uint32_t block_index_end(const struct block_index *index,
                                       const struct block_search *search, uint64_t address)
{
    uint32_t low = search->first;
    for (uint32_t left = search->last - low + 1; left > 1; left -= left / 2)
        low += -(uint32_t)(index->blocks[low + left / 2].address <= address) & left / 2;
    return low;
}

static inline uint32_t block_index_search(const struct block_index *index, uint64_t address)
{
    struct block_search search;
    block_index_begin(index, address, &search);
    block_index_narrow(&search);
    return block_index_end(index, &search, address);
}
