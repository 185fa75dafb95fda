/* The live blocks of one process image, by address. A zeroed table is empty. */
#pragma once

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/memory.h"

/* Is set in the address of a piece of a pool. */
#define PIECE_TAG (UINT64_C(1) << 63)

/* A stretch of time with one innermost phase and no checkpoint. Era 0 is before the image began. */
struct era {
    uint32_t phase;
    uint32_t checkpoints_before; /* or marks, in a sampled image */
};

struct block {
    uint64_t address; /* 0 in an empty slot */
    uint64_t size;
    uint32_t slack;  /* usable bytes past the size; in a sample, how many blocks it stands for */
    uint32_t source; /* the stack that made it, by its index in the image */
    uint32_t era;    /* when it was allocated */
    uint32_t owner : 22;
    uint32_t exemption : 2;   /* an enum exemption */
    uint32_t empty_array : 1; /* it may hold just the length of a `new T[0]` */
    uint32_t stranded : 1;    /* it was already lost when it was inherited */
    uint32_t masked : 1;      /* the replay's block mask leaves it out */
    uint32_t excluded : 1;    /* for that, or for its owner, it counts in no figure */
    uint32_t pooled : 1;      /* pieces have been cut from it; their bytes have moved to `slack` */
    uint32_t named : 1;       /* a named root has pointed at it */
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

enum {
    BUCKET_ENTRIES = 6,
    PASSED_SHIFT = 8 * BUCKET_ENTRIES
};

/* Half a cache line of the index. */
struct block_bucket {
    /* A byte for each entry: 0 if unused; else 0x80 and seven bits of the address's hash. Above
     * those, how many entries found it full, and lie further on. It is searched all at once, and is
     * stored whole too, since a load has to wait for a store to a part of it. */
    uint64_t tags;
    uint32_t places[BUCKET_ENTRIES];
};

/* A new block takes the slot that was freed last, so the slots are used with the same locality as
 * the program's blocks. Only the index is read at random, and it is much smaller. */
struct block_table {
    struct block *slots; /* within `memory`, so that none straddles two cache lines */
    char *memory;
    size_t count, used, capacity;
    uint32_t *vacant; /* a stack of the `used - count` empty slots */
    struct block_bucket *buckets;
    size_t bucket_count;
    bool sorted; /* by blocks_sort: it can be walked and copied, but not searched or changed */
};

/* Where the search for an address starts. It is valid until room is next reserved. */
struct block_key {
    uint64_t address;
    struct block_bucket *bucket;
    uint64_t tag;
};

static inline struct block_key blocks_key(const struct block_table *table, uint64_t address)
{
    uint64_t hash = address * 0x9e3779b97f4a7c15U;
    hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93U;
    return (struct block_key){address, &table->buckets[(hash >> 32) * table->bucket_count >> 32],
                              (uint8_t)(hash >> 24) | 0x80};
}

/* Sets the top bit of each byte that may equal the tag. Only the lowest is sure to. */
static inline uint64_t bucket_matches(const struct block_bucket *bucket, uint64_t tag)
{
    const uint64_t ones = UINT64_MAX / 0xff >> 8 * (8 - BUCKET_ENTRIES);
    uint64_t tags = bucket->tags ^ ones * tag;
    return (tags - ones) & ~tags & ones << 7;
}

static inline size_t first_match(uint64_t matches)
{
    return (unsigned)__builtin_ctzll(matches) / 8;
}

/* Adds 1 or -1 to how many entries have passed it. A count that reaches its limit stays there. */
static inline void bucket_count_passed(struct block_bucket *bucket, uint64_t change)
{
    if (bucket->tags >> PASSED_SHIFT != UINT16_MAX)
        bucket->tags += change << PASSED_SHIFT;
}

static inline struct block_bucket *bucket_after(const struct block_table *table,
                                                struct block_bucket *bucket)
{
    return bucket + 1 == table->buckets + table->bucket_count ? table->buckets : bucket + 1;
}

static inline struct block *blocks_search(const struct block_table *table, struct block_key key)
{
    struct block_bucket *bucket = key.bucket;
    do {
        for (uint64_t matches = bucket_matches(bucket, key.tag); matches; matches &= matches - 1) {
            struct block *block = &table->slots[bucket->places[first_match(matches)]];
            if (block->address == key.address)
                return block;
        }
    } while (bucket->tags >> PASSED_SHIFT && (bucket = bucket_after(table, bucket)) != key.bucket);
    return NULL;
}

static inline struct block *blocks_find(const struct block_table *table, uint64_t address)
{
    assert(!table->sorted);
    return table->count ? blocks_search(table, blocks_key(table, address)) : NULL;
}

/* The slot that a search will most likely end at, to prefetch once the bucket has arrived. */
static inline size_t blocks_likely_place(struct block_key key)
{
    uint64_t matches = bucket_matches(key.bucket, key.tag);
    uint64_t last = UINT64_C(1) << 8 * (BUCKET_ENTRIES - 1);
    return key.bucket->places[first_match(matches | last)];
}

static inline void blocks_index(struct block_table *table, struct block_key key, size_t place)
{
    uint64_t unused;
    for (; !(unused = bucket_matches(key.bucket, 0)); key.bucket = bucket_after(table, key.bucket))
        bucket_count_passed(key.bucket, 1);
    key.bucket->places[first_match(unused)] = place;
    key.bucket->tags |= key.tag << 8 * first_match(unused);
    table->count++;
}

/* Returns a slot for the caller to fill. The address must be new, and room must be reserved. */
static inline struct block *blocks_add(struct block_table *table, struct block_key key)
{
    enum {
        AHEAD = 8
    };
    assert(key.address && table->count < table->capacity &&
           table->count < table->bucket_count * BUCKET_ENTRIES);
    size_t vacancies = table->used - table->count;
    size_t place = vacancies ? table->vacant[vacancies - 1] : table->used++;
    if (vacancies > AHEAD)
        __builtin_prefetch(&table->slots[table->vacant[vacancies - AHEAD]], 1);
    blocks_index(table, key, place);
    return &table->slots[place];
}

static inline void blocks_remove(struct block_table *table, struct block_key key,
                                 struct block *block)
{
    size_t place = block - table->slots;
    assert(place < table->used && block->address == key.address &&
           key.bucket == blocks_key(table, key.address).bucket);
    block->address = 0;
    table->vacant[table->used - table->count--] = place;
    for (struct block_bucket *bucket = key.bucket;; bucket = bucket_after(table, bucket)) {
        for (uint64_t matches = bucket_matches(bucket, key.tag); matches; matches &= matches - 1) {
            if (bucket->places[first_match(matches)] == place) {
                bucket->tags &= ~(UINT64_C(0xff) << 8 * first_match(matches));
                return;
            }
        }
        bucket_count_passed(bucket, -1);
    }
}

/* The block that an address is in, or null. With PIECE_TAG in the address, it is a piece. */
struct block *blocks_around(const struct block_table *table, uint64_t address);

/* The first block that starts in a range, or null. Offsets that are multiples of 8 come first. */
struct block *blocks_starting_in(const struct block_table *table, uint64_t start, uint64_t size);

/* Makes room for this many more. Blocks may move. */
void blocks_reserve(struct block_table *table, size_t more);

/* Adds a block, in place of any at its address. */
void blocks_put(struct block_table *table, const struct block *block);

struct block_table blocks_copy(const struct block_table *table);
void blocks_free(struct block_table *table);

/* Puts the slots in order of address, with no empty one, and drops the index to save memory. */
void blocks_sort(struct block_table *table);

/* Makes a sorted table usable again. Blocks may move, but keep their order. */
void blocks_unsort(struct block_table *table);

#define BLOCKS_EACH(block, table) \
    for (__typeof__(*(table)->slots) *block = (table)->slots; /* NOLINT: a declaration */ \
         (block) && (block) < (table)->slots + (table)->used; (block)++) \
        if ((block)->address)
