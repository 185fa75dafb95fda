/* Objects that are reused and never freed, so that ten thousand short threads cost what one does.
 * Nothing here locks. An object starts with a pool_item, and keeps its contents between uses. */
#pragma once

#include <stdatomic.h>

#include "base/memory.h"

struct pool_item {
    struct pool_item *next;
    _Atomic bool taken;
};

struct pool {
    struct pool_item *_Atomic items, *_Atomic last_released;
};

#define POOL_EACH(type, item, pool) \
    for (type *item = (type *)(pool)->items; item; /* NOLINT(bugprone-macro-parentheses) */ \
         (item) = (type *)((struct pool_item *)(item))->next)

static inline bool pool_claim(struct pool_item *item)
{
    return item && !item->taken && !atomic_exchange(&item->taken, true);
}

static inline void *pool_take(struct pool *pool, size_t size)
{
    struct pool_item *item = pool->last_released;
    if (pool_claim(item))
        return item;
    for (item = pool->items; item; item = item->next)
        if (pool_claim(item))
            return item;
    item = memory_take(size);
    if (item) {
        *item = (struct pool_item){.next = pool->items, .taken = true};
        while (!atomic_compare_exchange_weak(&pool->items, &item->next, item)) {
        }
    }
    return item;
}

static inline void pool_release(struct pool *pool, struct pool_item *item)
{
    item->taken = false;
    pool->last_released = item;
}
