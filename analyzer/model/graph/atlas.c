#include "model/graph/atlas.h"

enum {
    GAP_MAX = 16 << 20,
    BLOCKS_PER_BUCKET = 2
};

static void add_page(struct atlas *atlas, size_t first, size_t end)
{
    const struct block *blocks = atlas->blocks;
    struct atlas_page page = {blocks[first].address, blocks[end - 1].address,
                              .first_bucket = atlas->buckets.count};
    uint64_t span = page.last_start - page.start;
    while (span >> page.shift > (end - first) / BLOCKS_PER_BUCKET)
        page.shift++;
    array_push(&atlas->pages, page);

    size_t count = (span >> page.shift) + 1;
    array_extend(&atlas->buckets, page.first_bucket + count + 1);
    uint32_t *buckets = atlas->buckets.items + page.first_bucket;
    for (size_t bucket = 0, block = first; bucket < count; bucket++) {
        while (block + 1 < end && blocks[block + 1].address - page.start <= bucket << page.shift)
            block++;
        buckets[bucket] = block;
    }
    buckets[count] = end - 1;
}

void atlas_build(struct atlas *atlas, const struct block *blocks, size_t count)
{
    *atlas = (struct atlas){.blocks = blocks};
    for (size_t first = 0, end = 1; end <= count; end++) {
        if (end == count || blocks[end].address - blocks[end - 1].address > GAP_MAX) {
            add_page(atlas, first, end);
            first = end;
        }
    }
}

void atlas_free(struct atlas *atlas)
{
    array_free(&atlas->pages);
    array_free(&atlas->buckets);
}

const uint32_t *atlas_bucket(const struct atlas *atlas, uint64_t address)
{
    const struct atlas_page *page = array_last_at_most(&atlas->pages, start, address);
    if (!page)
        return NULL;
    uint64_t distance = MIN(address, page->last_start) - page->start;
    return &atlas->buckets.items[page->first_bucket + (distance >> page->shift)];
}

uint32_t atlas_search(const struct atlas *atlas, const uint32_t *bucket, uint64_t address)
{
    if (!bucket)
        return NO_NODE;
    uint32_t low = bucket[0], high = bucket[1];
    while (low < high) {
        uint32_t middle = high - (high - low) / 2;
        if (atlas->blocks[middle].address <= address)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}
