#include "base/cache.h"

#include <sys/mman.h>

#include "base/memory.h"

enum {
    INITIAL_BITS = 8,
    HUGE_PAGE_BYTES = 2 << 20
};

static struct cache_slot *slots_of(uintptr_t tagged)
{
    return (struct cache_slot *)(tagged & ~(uintptr_t)CACHE_BITS_MASK);
}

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

static bool grow(struct cache *cache)
{
    uintptr_t old = cache->slots;
    unsigned bits = old ? (old & CACHE_BITS_MASK) + 1 : INITIAL_BITS;
    size_t size = sizeof(struct cache_slot) << bits;
    uintptr_t grown = (uintptr_t)memory_take(size);
    if (!grown)
        return false;
    /* Every page will be used, at random: fault them in at once, and spare the TLB. */
    if (size >= HUGE_PAGE_BYTES)
        SYS(SYS_madvise, page_down(grown), size, MADV_HUGEPAGE);
    SYS(SYS_madvise, page_down(grown), size, MADV_POPULATE_WRITE);

    cache->count = 0;
    struct cache_slot *slots = slots_of(old);
    for (size_t i = 0; i < capacity_of(old); i++)
        if (slots[i].value)
            cache->count += insert(grown | bits, slots[i].key, slots[i].value);
    cache->slots = grown | bits;
    memory_discard(slots, capacity_of(old) * sizeof *slots);
    return true;
}

void cache_put(struct cache *cache, uint64_t key, uint64_t value)
{
    if (atomic_exchange(&cache->writing, true))
        return;
    if (cache->count * 8 < capacity_of(cache->slots) * 5 || grow(cache))
        cache->count += insert(cache->slots, key, value);
    atomic_store_explicit(&cache->writing, false, memory_order_release);
}

void cache_forget(struct cache *cache, struct span keys)
{
    while (atomic_exchange(&cache->writing, true))
        SYS(SYS_sched_yield);
    struct cache_slot *slots = slots_of(cache->slots);
    for (size_t i = 0; i < capacity_of(cache->slots); i++)
        if (span_has(keys, slots[i].key))
            slots[i].value = 0;
    cache->writing = false;
}

void cache_each(const struct cache *cache, void (*visit)(uint64_t key, uint64_t value))
{
    uintptr_t tagged = cache->slots;
    struct cache_slot *slots = slots_of(tagged);
    for (size_t i = 0; i < capacity_of(tagged); i++) {
        uint64_t key = slots[i].key, value = slots[i].value;
        if (key && value)
            visit(key, value);
    }
}

void cache_reset(struct cache *cache)
{
    memory_discard(slots_of(cache->slots), capacity_of(cache->slots) * sizeof(struct cache_slot));
    cache->slots = 0;
    cache->count = 0;
    cache->writing = false;
}
