#include "heap/blocks.h"

#include <string.h>

#include "base/memory.h"

enum {
    PREFETCH_DISTANCE = 32,
    ALIGNMENT = 8
};

static void index_slots(struct block_table *table)
{
    const struct block *slots = table->slots;
    for (size_t place = 0; place < table->used; place++) {
        if (place + PREFETCH_DISTANCE < table->used)
            __builtin_prefetch(blocks_key(table, slots[place + PREFETCH_DISTANCE].address).bucket);
        if (slots[place].address)
            blocks_index(table, blocks_key(table, slots[place].address), place);
    }
}

static void make_buckets(struct block_table *table, size_t count)
{
    free(table->buckets);
    table->buckets = allocate_aligned(count, sizeof *table->buckets);
    table->bucket_count = count;
    table->count = 0;
    index_slots(table);
}

static void make_memory(struct block_table *table, size_t count)
{
    const size_t size = sizeof *table->slots, old_offset = -(uintptr_t)table->memory % size;
    table->memory = reallocate(table->memory, count + 1, size);
    size_t offset = -(uintptr_t)table->memory % size;
    if (offset != old_offset)
        memmove(table->memory + offset, table->memory + old_offset, table->used * size);
    table->slots = (struct block *)(table->memory + offset);
}

static void make_slots(struct block_table *table, size_t count)
{
    if (count > UINT32_MAX)
        must_exist(NULL);
    make_memory(table, count);
    table->vacant = reallocate(table->vacant, count, sizeof *table->vacant);
    table->capacity = count;
}

/* A bucket has from 1.5 to 3 entries: with its slot, a block takes at most 58 bytes. Slots that
 * were never used take no memory. */
void blocks_reserve(struct block_table *table, size_t more)
{
    assert(!table->sorted);
    size_t wanted = table->count + more;
    if (table->used + more > table->capacity)
        make_slots(table, 2 * (table->used + more));
    if (wanted >= table->bucket_count * 3)
        make_buckets(table, wanted * 2 / 3 + 1);
}

/* Tries each aligned address downwards, for as long as that is cheaper than visiting every block.
 */
struct block *blocks_around(const struct block_table *table, uint64_t address)
{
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

/* This too tries addresses only for as long as that is cheaper than visiting every block. */
struct block *blocks_starting_in(const struct block_table *table, uint64_t start, uint64_t size)
{
    struct block *first = NULL;
    size_t steps = table->used;
    for (uint64_t step = ALIGNMENT; step && steps; step /= ALIGNMENT)
        for (uint64_t offset = 0; offset < size && steps; offset += step, steps--)
            if ((first = blocks_find(table, start + offset)))
                return first;
    if (steps)
        return NULL;
    uint64_t best = UINT64_MAX;
    BLOCKS_EACH (block, table) {
        uint64_t offset = block->address - start,
                 rank = offset % ALIGNMENT ? offset | PIECE_TAG : offset;
        if (offset < size && !(block->address & PIECE_TAG) && rank < best) {
            first = block;
            best = rank;
        }
    }
    return first;
}

void blocks_put(struct block_table *table, const struct block *block)
{
    blocks_reserve(table, 1);
    struct block_key key = blocks_key(table, block->address);
    *(blocks_search(table, key) ?: blocks_add(table, key)) = *block;
}

struct block_table blocks_copy(const struct block_table *table)
{
    struct block_table copy = {0};
    make_slots(&copy, table->count + 1);
    make_buckets(&copy, table->count * 2 / 3 + 1);
    BLOCKS_EACH (block, table)
        copy.slots[copy.used++] = *block;
    index_slots(&copy);
    return copy;
}

void blocks_free(struct block_table *table)
{
    free(table->memory);
    free(table->vacant);
    free(table->buckets);
    *table = (struct block_table){0};
}

/* A radix sort, over only the bits that vary among the addresses. */
static void sort_slots(struct block_table *table, uint64_t varying)
{
    enum {
        BITS = 11,
        BUCKETS = 1 << BITS
    };
    size_t count = table->used;
    struct block_table other = {0};
    make_memory(&other, count);
    while (varying) {
        unsigned shift = __builtin_ctzll(varying);
        varying &= ~((uint64_t)(BUCKETS - 1) << shift);
        struct block *from = table->slots, *to = other.slots;
        size_t starts[BUCKETS + 1] = {0};
        for (size_t i = 0; i < count; i++)
            starts[(from[i].address >> shift) % BUCKETS + 1]++;
        for (size_t bucket = 1; bucket < BUCKETS; bucket++)
            starts[bucket] += starts[bucket - 1];
        for (size_t i = 0; i < count; i++)
            to[starts[(from[i].address >> shift) % BUCKETS]++] = from[i];
        char *spent = table->memory;
        table->slots = to;
        table->memory = other.memory;
        other = (struct block_table){from, .memory = spent};
    }
    free(other.memory);
}

void blocks_sort(struct block_table *table)
{
    if (table->sorted)
        return;
    size_t count = 0;
    uint64_t ones = 0, zeros = 0, last = 0;
    bool is_in_order = true;
    BLOCKS_EACH (block, table) {
        ones |= block->address;
        zeros |= ~block->address;
        is_in_order &= block->address > last;
        last = block->address;
        table->slots[count++] = *block;
    }
    free(table->vacant);
    free(table->buckets);
    *table = (struct block_table){table->slots, table->memory, count, count, .sorted = true};
    make_memory(table, count);
    if (!is_in_order)
        sort_slots(table, ones & zeros);
}

void blocks_unsort(struct block_table *table)
{
    assert(table->sorted);
    table->sorted = false;
    blocks_reserve(table, 0);
}
