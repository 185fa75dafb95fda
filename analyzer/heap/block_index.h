/* Finds the block around any address in a sorted array, in about two cache misses. */
#pragma once

#include "base/array.h"
#include "heap/blocks.h"

#define NO_NODE UINT32_MAX

/* Blocks that lie close together. Their addresses are divided into buckets of 2^shift bytes. */
struct block_cluster {
    uint64_t start, last_start;
    size_t first_bucket;
    unsigned shift;
};

struct block_index {
    const struct block *blocks; /* in order of address */
    ARRAY(struct block_cluster) clusters;
    ARRAY(uint32_t) buckets; /* the last block that starts no later than the bucket does */
};

void block_index_build(struct block_index *index, const struct block *blocks, size_t count);
void block_index_free(struct block_index *index);

/* The bucket of an address, or null if no block starts at or before it. It is worth prefetching. */
const uint32_t *block_index_bucket(const struct block_index *index, uint64_t address);

/* The last block that starts at or before the address, given its bucket, or NO_NODE. */
uint32_t block_index_search(const struct block_index *index, const uint32_t *bucket,
                            uint64_t address);
