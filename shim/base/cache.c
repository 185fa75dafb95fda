#include "base/cache.h"

#include <sys/mman.h>

#include "base/memory.h"

enum {
    INITIAL_BITS = 8,
    HUGE_PAGE_BYTES = 2 << 20,
    /* A table of up to this many slots is kept at most a quarter full, since each extra probe is a
     * mispredicted branch. The next size is one huge page, which saves TLB misses. */
    SPARSE_SLOTS_MAX = 1 << 14,
};

static size_t capacity_of(uintptr_t tagged)
{
    return tagged ? (size_t)1 << (tagged & CACHE_BITS_MASK) : 0;
}

static bool insert(uintptr_t tagged, uint64_t key, uint64_t value)
{
    uint64_t found;
    struct cache_slot *slot = cache_probe(tagged, key, &found);
    atomic_store_explicit(&slot->value, value, memory_order_release);
    atomic_store_explicit(&slot->key, key, memory_order_release);
    return !found;
}

static uintptr_t take_slots(size_t size)
{
    size_t spare = size >= HUGE_PAGE_BYTES ? HUGE_PAGE_BYTES : 0;
    uintptr_t taken = (uintptr_t)memory_take(size + spare), slots = taken;
    if (taken && spare) {
        slots = (taken + spare - 1) & -spare;
        memory_discard((void *)taken, slots - taken);
        memory_discard((void *)(slots + size), taken + spare - slots);
        SYS(SYS_madvise, slots, size, MADV_HUGEPAGE);
    }
    /* Every page will be used, in random order, so fault a small table in at once. */
    if (slots && !spare)
        SYS(SYS_madvise, page_down(slots), size, MADV_POPULATE_WRITE);
    return slots;
}

static bool has_room(const struct cache *cache)
{
    size_t capacity = capacity_of(cache->slots);
    return cache->count * 8 < capacity * (capacity <= SPARSE_SLOTS_MAX ? 2 : 5);
}

static bool grow(struct cache *cache)
{
    uintptr_t old = cache->slots;
    unsigned bits = !old ? INITIAL_BITS
                    : capacity_of(old) == SPARSE_SLOTS_MAX
                        ? (unsigned)__builtin_ctz(HUGE_PAGE_BYTES / sizeof(struct cache_slot))
                        : (old & CACHE_BITS_MASK) + 1;
    uintptr_t grown = take_slots(sizeof(struct cache_slot) << bits);
    if (!grown)
        return false;

    cache->count = 0;
    struct cache_slot *slots = cache_slots(old);
    /* Keys keep their order, so the old table's pages can be released as the new one fills. */
    size_t capacity = capacity_of(old), discarded = 0, step = HUGE_PAGE_BYTES / sizeof *slots;
    for (size_t i = 0; i < capacity; i++) {
        if (i == discarded + step) {
            memory_discard(slots + discarded, HUGE_PAGE_BYTES);
            discarded = i;
        }
        if (slots[i].value)
            cache->count += insert(grown | bits, slots[i].key, slots[i].value);
    }
    cache->slots = grown | bits;
    memory_discard(slots + discarded, (capacity - discarded) * sizeof *slots);
    return true;
}

void cache_put(struct cache *cache, uint64_t key, uint64_t value)
{
    if (atomic_exchange(&cache->writing, true))
        return;
    if (has_room(cache) || grow(cache))
        cache->count += insert(cache->slots, key, value);
    atomic_store_explicit(&cache->writing, false, memory_order_release);
}

void cache_forget(struct cache *cache, struct span keys)
{
    while (atomic_exchange(&cache->writing, true))
        SYS(SYS_sched_yield);
    struct cache_slot *slots = cache_slots(cache->slots);
    for (size_t i = 0; i < capacity_of(cache->slots); i++)
        if (span_has(keys, slots[i].key))
            slots[i].value = 0;
    cache->writing = false;
}

void cache_clear(struct cache *cache)
{
    cache->writing = false; /* A fork may have copied it in the middle of a write. */
    cache_forget(cache, (struct span){0, UINTPTR_MAX});
}

size_t cache_bytes(const struct cache *cache)
{
    return capacity_of(cache->slots) * sizeof(struct cache_slot);
}

void cache_reset(struct cache *cache)
{
    memory_discard(cache_slots(cache->slots),
                   capacity_of(cache->slots) * sizeof(struct cache_slot));
    cache->slots = 0;
    cache->count = 0;
    cache->writing = false;
}
