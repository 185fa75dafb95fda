/* A hash table from nonzero keys to nonzero values, shared by all threads. Lookups write nothing
 * and never wait: a writer gives up if another is active, and a lookup may miss while the table
 * grows. So a miss must be harmless, and cost at most a second definition of the same thing. */
#pragma once

#include <stdatomic.h>

#include "base/sys.h"
#include "format/hash.h"

struct cache_slot {
    _Atomic uint64_t key, value;
};

enum {
    CACHE_BITS_MASK = 63
};

struct cache {
    /* The slots' address, with the logarithm of their number in its low bits. 0 when empty. */
    _Atomic uintptr_t slots;
    /* On a cache line of their own, so that writers do not slow readers down. */
    _Alignas(128) _Atomic bool writing;
    size_t count;
};

static ALWAYS_INLINE struct cache_slot *cache_slots(uintptr_t tagged)
{
    return (struct cache_slot *)(tagged & ~(uintptr_t)CACHE_BITS_MASK);
}

static ALWAYS_INLINE size_t cache_home(uintptr_t tagged, uint64_t key)
{
    return key * UINT64_C(0x9e3779b97f4a7c15) >> (-tagged & CACHE_BITS_MASK);
}

static ALWAYS_INLINE void cache_prefetch(const struct cache *cache, uint64_t key)
{
    uintptr_t tagged = atomic_load_explicit(&cache->slots, memory_order_relaxed);
    __builtin_prefetch((const void *)((uintptr_t)cache_slots(tagged) +
                                      cache_home(tagged, key) * sizeof(struct cache_slot)));
}

static ALWAYS_INLINE struct cache_slot *cache_probe(uintptr_t tagged, uint64_t key, uint64_t *found)
{
    struct cache_slot *slots = cache_slots(tagged);
    size_t mask = ((size_t)1 << (tagged & CACHE_BITS_MASK)) - 1;
    for (size_t index = cache_home(tagged, key);; index++) {
        struct cache_slot *slot = &slots[index & mask];
        *found = atomic_load_explicit(&slot->key, memory_order_acquire);
        if (likely(*found == key) || !*found)
            return slot;
    }
}

/* The key's value, or 0. */
static ALWAYS_INLINE uint64_t cache_get(const struct cache *cache, uint64_t key)
{
    uintptr_t tagged = atomic_load_explicit(&cache->slots, memory_order_acquire);
    if (unlikely(!tagged))
        return 0;
    uint64_t found;
    struct cache_slot *slot = cache_probe(tagged, key, &found);
    return found ? atomic_load_explicit(&slot->value, memory_order_acquire) : 0;
}

void cache_put(struct cache *cache, uint64_t key, uint64_t value);

/* Removes the keys in a range. It is the only function here that waits for another writer. */
void cache_forget(struct cache *cache, struct span keys);

/* Empties a cache that no other thread is using, and keeps its memory for the next use. */
void cache_clear(struct cache *cache);

size_t cache_bytes(const struct cache *cache);

/* Empties a cache that no other thread can be using, as after a fork. */
void cache_reset(struct cache *cache);
