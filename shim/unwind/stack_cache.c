#include "unwind/stack_cache.h"

#include <string.h>

#include "base/memory.h"

enum {
    WALKS_BEFORE_STORE = 256,
    CHECKS_MAX = STACK_CACHE_BYTES / sizeof(struct walk_check) / 32
};

_Static_assert(STACK_CACHE_BYTES <= UINT16_MAX + 1, "a slot must be able to hold any offset");

void stack_cache_reset(struct stack_cache *cache)
{
    if (cache->store && cache->used)
        memset(cache->store->slots, 0, sizeof cache->store->slots);
    cache->used = 0;
}

static uint16_t keep(struct stack_cache *cache, const struct walker *walker, uint32_t number)
{
    const struct walk_frame *frame = &walker->frames[walker->depth - 1];
    size_t count = frame->checks, padded = (count + CHECKS_AT_ONCE - 1) & -(size_t)CHECKS_AT_ONCE;
    size_t size = sizeof(struct cached_stack) + padded * sizeof(struct walk_check);
    if (sizeof(struct cached_stack) + cache->used + size > STACK_CACHE_BYTES)
        stack_cache_reset(cache);
    size_t offset = sizeof(struct cached_stack) + cache->used;
    cache->used += size;

    struct cached_stack *cached = (void *)&cache->store->bytes[offset];
    *cached = (struct cached_stack){frame->call, number, padded, frame->bp_matters};
    for (size_t i = 0; i < padded; i++)
        cached->checks[i] = walker->checks[i < count ? count - 1 - i : 0];
    return offset;
}

void stack_cache_add(struct stack_cache *cache, const struct walker *walker, uint32_t number)
{
    uint32_t last_number = cache->last_number;
    cache->last_number = number;
    if (unlikely(!cache->store) && ++cache->walks % WALKS_BEFORE_STORE == 0)
        cache->store = memory_take(sizeof *cache->store);
    struct stack_cache_store *store = cache->store;
    if (!store || !walker->reusable || !walker->depth ||
        walker->frames[walker->depth - 1].checks > CHECKS_MAX)
        return;
    if (unlikely(cache->generation != walker->generation)) {
        stack_cache_reset(cache);
        cache->generation = walker->generation;
    }

    /* A stack is stored once, whatever it follows. The slot for its number and pc 0 finds it. */
    const struct call *call = &walker->frames[walker->depth - 1].call;
    uint16_t *own = stack_cache_slot(store, number, 0, call->sp);
    const struct cached_stack *cached = (const void *)&store->bytes[*own];
    uint16_t offset = cached->number == number && stack_cache_confirm(cached, call)
                          ? *own
                          : keep(cache, walker, number);
    *own = *stack_cache_slot(store, last_number, call->pc, call->sp) = offset;
}
