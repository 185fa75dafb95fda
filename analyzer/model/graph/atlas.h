/* Finds the block at any address, in about two cache misses however many blocks there are. */
#pragma once

#include "base/array.h"
#include "model/blocks.h"

#define NO_NODE UINT32_MAX

/* Blocks that lie close together, with equal stretches of their addresses as buckets. */
struct atlas_page {
    uint64_t start, last_start;
    size_t first_bucket;
    unsigned shift;
};

struct atlas {
    const struct block *blocks; /* in order of address */
    ARRAY(struct atlas_page) pages;
    ARRAY(uint32_t) buckets; /* the last block that starts no later than the bucket does */
};

void atlas_build(struct atlas *atlas, const struct block *blocks, size_t count);
void atlas_free(struct atlas *atlas);

/* The bucket of an address, or null if no block starts at or before it. It is worth prefetching. */
const uint32_t *atlas_bucket(const struct atlas *atlas, uint64_t address);

/* The last block that starts at or before the address, given its bucket, or NO_NODE. */
uint32_t atlas_search(const struct atlas *atlas, const uint32_t *bucket, uint64_t address);
