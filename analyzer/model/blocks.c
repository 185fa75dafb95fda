#include "model/blocks.h"

#include <string.h>
#include <sys/mman.h>

#include "base/memory.h"

/* Blocks are met at random, and with small pages each would cost a walk of the page tables. */
static struct block *allocate_blocks(size_t count)
{
    enum {
        PAGE = 4096,
        HUGE_PAGE = 2 << 20
    };
    struct block *blocks = allocate(count, sizeof *blocks);
    if (count * sizeof *blocks >= HUGE_PAGE)
        madvise((char *)blocks - (uintptr_t)blocks % PAGE, count * sizeof *blocks, MADV_HUGEPAGE);
    return blocks;
}

void blocks_reserve(struct block_table *table, size_t more)
{
    /* Between a half and three quarters full, once it is large enough for that to matter. */
    enum {
        SMALL = 1 << 15
    };
    size_t wanted = table->count + more;
    if (wanted < (table->capacity < SMALL ? table->capacity / 4 : table->capacity / 4 * 3))
        return;
    struct block_table old = *table;
    table->capacity = wanted * (wanted < SMALL / 4 ? 8 : 2) + 8;
    table->slots = allocate_blocks(table->capacity);
    BLOCKS_EACH (block, &old)
        *blocks_probe(table, block->address) = *block;
    free(old.slots);
}

/* It looks down from the address, for as long as that is cheaper than looking at every block. */
struct block *blocks_around(const struct block_table *table, uint64_t address)
{
    enum {
        ALIGNMENT = 8
    };
    struct block *block = blocks_find(table, address);
    if (block || !address)
        return block;
    uint64_t start = address / ALIGNMENT * ALIGNMENT;
    for (size_t steps = address & PIECE_TAG ? 0 : table->count; steps && start;
         steps--, start -= ALIGNMENT)
        if ((block = blocks_find(table, start)))
            return address - start < block_extent(block) ? block : NULL;
    BLOCKS_EACH (each, table)
        if (address - each->address < block_extent(each))
            return each;
    return NULL;
}

void blocks_put(struct block_table *table, const struct block *block)
{
    blocks_reserve(table, 1);
    struct block *slot = blocks_probe(table, block->address);
    table->count += !slot->address;
    *slot = *block;
}

void blocks_put_all(struct block_table *table, const struct block *blocks, size_t count)
{
    enum {
        PREFETCH_DISTANCE = 16
    };
    blocks_reserve(table, count);
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_DISTANCE < count)
            __builtin_prefetch(blocks_home(table, blocks[i + PREFETCH_DISTANCE].address), 1);
        *blocks_probe(table, blocks[i].address) = blocks[i];
    }
    table->count += count;
}

void blocks_remove(struct block_table *table, struct block *block)
{
    /* Each later block of the run moves into the hole, unless that lies before its home. */
    struct block *hole = block, *end = table->slots + table->capacity;
    for (struct block *next = hole + 1;; next++) {
        next = next == end ? table->slots : next;
        if (!next->address)
            break;
        const struct block *home = blocks_home(table, next->address);
        if ((size_t)(next - home) >= (size_t)(next - hole)) {
            *hole = *next;
            hole = next;
        }
    }
    hole->address = 0;
    table->count--;
}

struct block_table blocks_copy(const struct block_table *table)
{
    return (struct block_table){duplicate(table->slots, table->capacity, sizeof *table->slots),
                                table->count, table->capacity};
}

void blocks_free(struct block_table *table)
{
    free(table->slots);
    *table = (struct block_table){0};
}

struct block *blocks_take_sorted(struct block_table *table)
{
    size_t count = 0;
    uint64_t ones = 0, zeros = 0;
    BLOCKS_EACH (block, table) {
        ones |= block->address;
        zeros |= ~block->address;
        table->slots[count++] = *block;
    }
    struct block *from = reallocate(table->slots, count, sizeof *from),
                 *to = allocate_blocks(count);
    *table = (struct block_table){0};

    /* A radix sort, over only the bits in which addresses differ. */
    enum {
        BITS = 11,
        BUCKETS = 1 << BITS
    };
    for (uint64_t varying = ones & zeros; varying;) {
        unsigned shift = __builtin_ctzll(varying);
        varying &= ~((uint64_t)(BUCKETS - 1) << shift);
        size_t starts[BUCKETS + 1] = {0};
        for (size_t i = 0; i < count; i++)
            starts[(from[i].address >> shift) % BUCKETS + 1]++;
        for (size_t bucket = 1; bucket < BUCKETS; bucket++)
            starts[bucket] += starts[bucket - 1];
        for (size_t i = 0; i < count; i++)
            to[starts[(from[i].address >> shift) % BUCKETS]++] = from[i];
        struct block *sorted = to;
        to = from;
        from = sorted;
    }
    free(to);
    return from;
}
