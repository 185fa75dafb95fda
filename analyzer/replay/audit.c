/* Holds the allocator's own count of the bytes in use against the live blocks. */
#include "replay/image.h"

/* What glibc counts of a mapped chunk before the block: its header, and what aligning it skipped.
 * A resize moves all of that by whole pages, after which the address no longer tells. */
static uint64_t most_before(const struct image *image, const struct block *block)
{
    enum {
        CHUNK_BYTES_MIN = 32
    };
    uint64_t alignment = block->address & -block->address;
    if (alignment >= HEAP_PAGE_BYTES)
        raise_to(&alignment, image->resized_alignment);
    return block_may_be_mapped_alone(block) ? alignment + CHUNK_BYTES_MIN : 0;
}

void audit_compare(struct image *image, uint64_t in_use, uint64_t allowance, uint64_t header_bytes)
{
    struct process *process = image->process;
    const struct block_table *blocks = image_blocks(image);
    uint64_t counted = 0, uncertain = 0;
    BLOCKS_EACH (block, blocks) {
        if (block->address & PIECE_TAG)
            continue;
        counted += block_usable(block) + header_bytes;
        uncertain += header_bytes ? most_before(image, block) : 0;
    }
    if (in_use > counted + uncertain + allowance)
        raise_to(&process->untraced_bytes, in_use - counted);
    else if (counted > in_use + allowance)
        raise_to(&process->vanished_bytes, counted - in_use);
    else
        return;
    process->needs_addresses = true;
}
