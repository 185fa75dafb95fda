/* A cache of whole stacks, which lets most allocations skip the walk. A program makes its calls in
 * much the same order each time, so the last stack and the caller's pc and sp predict the next. A
 * prediction is confirmed by comparing every word that a walk would have read, as in walker.h, but
 * here no load depends on another. It does not lock, allocate from the program's heap, or touch
 * errno. It has one user at a time. */
#pragma once

#include "unwind/walker.h"

enum {
    STACK_CACHE_SLOT_BITS = 12,
    STACK_CACHE_BYTES = 64 << 10,
    CHECKS_AT_ONCE = 4
};

struct cached_stack {
    struct call call;
    uint32_t number;
    uint16_t check_count; /* a multiple of CHECKS_AT_ONCE */
    bool bp_matters;
    struct walk_check checks[]; /* in the order in which a walk would read them */
};

struct stack_cache_store {
    uint16_t
        slots[1 << STACK_CACHE_SLOT_BITS]; /* offsets in `bytes`; the stack at 0 matches no call */
    _Alignas(64) uint8_t bytes[STACK_CACHE_BYTES];
};

/* A zeroed cache is empty. */
struct stack_cache {
    struct stack_cache_store *store; /* null for a thread that has allocated little */
    uint32_t last_number, generation;
    uint32_t used, walks;
};

static ALWAYS_INLINE uint16_t *stack_cache_slot(struct stack_cache_store *store, uint32_t number,
                                                uintptr_t pc, uintptr_t sp)
{
    uint64_t mixed = pc ^ sp << 20 ^ (uint64_t)number << 40;
    return &store->slots[mixed * UINT64_C(0x9e3779b97f4a7c15) >> (64 - STACK_CACHE_SLOT_BITS)];
}

/* Stops at the first difference: later checks may point into a stack that is now unmapped. */
static ALWAYS_INLINE bool stack_cache_confirm(const struct cached_stack *cached,
                                              const struct call *call)
{
    if (cached->call.pc != call->pc || cached->call.sp != call->sp ||
        (cached->bp_matters & (cached->call.bp != call->bp)))
        return false;
    const struct walk_check *check = cached->checks, *end = check + cached->check_count;
    for (; check < end; check += CHECKS_AT_ONCE) {
#pragma GCC unroll 4
        for (size_t i = 0; i < CHECKS_AT_ONCE; i++)
            if (unlikely(*(const volatile uintptr_t *)check[i].slot != check[i].value))
                return false;
    }
    return true;
}

/* The number of the call's stack, or 0 if the cache does not predict it. */
static ALWAYS_INLINE uint32_t stack_cache_find(struct stack_cache *cache, const struct call *call)
{
    struct stack_cache_store *store = cache->store;
    if (unlikely(!store ||
                 cache->generation != atomic_load_explicit(&rule_generation, memory_order_acquire)))
        return 0;
    const struct cached_stack *cached =
        (const void *)&store
            ->bytes[*stack_cache_slot(store, cache->last_number, call->pc, call->sp)];
    return likely(stack_cache_confirm(cached, call)) ? cache->last_number = cached->number : 0;
}

/* Stores the walker's stack as the one that follows the last. Its call must still be running. */
void stack_cache_add(struct stack_cache *cache, const struct walker *walker, uint32_t number);

/* Empties the cache, for another thread's stack or a new numbering of stacks. */
void stack_cache_reset(struct stack_cache *cache);
