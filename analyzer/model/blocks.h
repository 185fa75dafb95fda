/* The live blocks of one process image, by address. A zeroed table is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* In the address of a piece of a pool. */
#define PIECE_TAG (UINT64_C(1) << 63)

struct block {
    uint64_t address; /* 0 in an empty slot */
    uint64_t size;
    uint32_t slack; /* usable bytes past the size; of a sample, how many blocks it stands for */
    uint32_t site;  /* of its process; an inherited block has its stack here instead */
    uint32_t era;   /* when it was allocated */
    uint32_t owner : 28;
    uint32_t pooled : 1; /* pieces have been cut from it; their bytes have moved to `slack` */
    uint32_t named : 1;  /* a root has had its address */
    uint32_t inherited : 1;
    uint32_t resizing : 1; /* a realloc of it is under way */
};

static inline uint64_t block_start(const struct block *block)
{
    return block->address & ~PIECE_TAG;
}

static inline uint64_t block_usable(const struct block *block)
{
    return block->size + block->slack;
}

/* How far from its start the program's own bytes go. */
static inline uint64_t block_extent(const struct block *block)
{
    return block->pooled ? block_usable(block) : block->size;
}

/* Whether an address is in the block's usable bytes. */
static inline bool block_covers(const struct block *block, uint64_t address)
{
    return address - block_start(block) < block_usable(block) || address == block_start(block);
}

struct block_table {
    struct block *slots;
    size_t count, capacity;
};

static inline struct block *blocks_home(const struct block_table *table, uint64_t address)
{
    uint64_t hash = address * 0x9e3779b97f4a7c15U;
    hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93U;
    return &table->slots[(__uint128_t)hash * table->capacity >> 64];
}

/* The block at an address, or else the empty slot that it would take. The table has slots. */
static inline struct block *blocks_probe(const struct block_table *table, uint64_t address)
{
    struct block *slot = blocks_home(table, address);
    while (slot->address && slot->address != address)
        slot = slot + 1 == table->slots + table->capacity ? table->slots : slot + 1;
    return slot;
}

static inline struct block *blocks_find(const struct block_table *table, uint64_t address)
{
    struct block *slot = table->count ? blocks_probe(table, address) : NULL;
    return slot && slot->address ? slot : NULL;
}

/* The block that an address is in, or null. With PIECE_TAG in the address, it is a piece. */
struct block *blocks_around(const struct block_table *table, uint64_t address);

/* Makes room for this many more. Blocks may move. */
void blocks_reserve(struct block_table *table, size_t more);

/* Adds a block, in place of any at its address. */
void blocks_put(struct block_table *table, const struct block *block);

/* Adds blocks whose addresses are not in the table. */
void blocks_put_all(struct block_table *table, const struct block *blocks, size_t count);

/* Other blocks may move. */
void blocks_remove(struct block_table *table, struct block *block);

struct block_table blocks_copy(const struct block_table *table);
void blocks_free(struct block_table *table);

/* Empties the table into an array in order of address, which is the caller's to free. */
struct block *blocks_take_sorted(struct block_table *table);

#define BLOCKS_EACH(block, table) \
    for (__typeof__(*(table)->slots) *block = (table)->slots; /* NOLINT: a declaration */ \
         (block) && (block) < (table)->slots + (table)->capacity; (block)++) \
        if ((block)->address)
