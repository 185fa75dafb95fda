/* A cache of whole stacks, which lets most allocations skip the walk. A program makes its calls in
 * much the same order each time, so the last stack and the caller's pc and sp predict the next. A
 * prediction is confirmed by comparing every word that a walk would have read, as in walker.h, but
 * with no rule to look up. If a word differs, what is there instead leads to the next stack to try.
 * It does not lock, allocate from the program's heap, or touch errno. It has one user at a time. */
#pragma once

#include "unwind/walker.h"

enum {
    GROUP_CHECKS = 5,
    SUCCESSOR_BITS = 4,
    CACHED_GROUPS_MAX = 64 /* in one stack */
};

/* Stacks and groups each fill one line of the processor's cache. They are known by their place in
 * the store. Place 0 is for "none": it has no call and no checks. */

/* Checks in the order in which a walk would read them. Stacks share their outer groups. */
struct check_group {
    uintptr_t values[GROUP_CHECKS];
    uint32_t slots[GROUP_CHECKS]; /* the low half of each address; the high half is that of sp */
    uint32_t outer;               /* the next group's offset in bytes */
};

struct cached_stack {
    struct call call;
    uint32_t number;
    bool bp_matters;
    uint16_t latest_successor;
    uint16_t successors[1 << SUCCESSOR_BITS]; /* the stacks that came next, by a hash of the call */
};

/* A stack's innermost group is in the line before it. */
union cache_line {
    struct check_group group;
    struct cached_stack stack;
};

/* A zeroed cache is empty. */
struct stack_cache {
    union cache_line *store;   /* null for a thread that has allocated little */
    struct cached_stack *last; /* of the thread's last call */
    uint32_t generation;

    uint32_t size, used, walks;
    uint16_t *index;                         /* places, for a search */
    uint16_t *vacancy;                       /* where in the index the last search gave up */
    uint16_t last_groups[CACHED_GROUPS_MAX]; /* of the last stack stored, the outermost first */
};

static ALWAYS_INLINE uint64_t stack_cache_hash(const struct call *call, uint64_t context)
{
    return (call->pc ^ call->sp << 20 ^ context) * UINT64_C(0x9e3779b97f4a7c15);
}

static ALWAYS_INLINE uint16_t *stack_cache_prediction(const struct stack_cache *cache,
                                                      const struct call *call)
{
    return &cache->last->successors[stack_cache_hash(call, 0) >> (64 - SUCCESSOR_BITS)];
}

static ALWAYS_INLINE bool stack_cache_has_caller(const union cache_line *line,
                                                 const struct call *call)
{
    return likely(line->stack.call.pc == call->pc) && likely(line->stack.call.sp == call->sp);
}

/* Whether the running call has this stack. If not, `difference` identifies the first word that
 * differs. It reads no further: later checks may point into a stack that is now unmapped. */
static ALWAYS_INLINE bool stack_cache_confirm(const union cache_line *store,
                                              const union cache_line *line, const struct call *call,
                                              uint64_t *difference)
{
    if (unlikely(line->stack.bp_matters & (line->stack.call.bp != call->bp))) {
        *difference = call->bp;
        return false;
    }
    uintptr_t high_half = call->sp & ~(uintptr_t)UINT32_MAX;
    for (const struct check_group *group = &line[-1].group;;) {
#pragma GCC unroll 5
        for (size_t i = 0; i < GROUP_CHECKS; i++) {
            uintptr_t word = *(const uintptr_t *)(high_half + group->slots[i]);
            if (unlikely(word != group->values[i])) {
                *difference = word + ((uint64_t)group->slots[i] << 32);
                return false;
            }
        }
        if (!group->outer)
            return true;
        group = (const void *)((const char *)store + group->outer);
    }
}

static ALWAYS_INLINE bool stack_cache_is_usable(const struct stack_cache *cache)
{
    return cache->store &&
           cache->generation == atomic_load_explicit(&rule_generation, memory_order_acquire);
}

/* Notes that the thread has come to a stack, and fetches the likely next while the program runs. */
static ALWAYS_INLINE uint32_t stack_cache_move_to(struct stack_cache *cache, size_t place)
{
    union cache_line *store = cache->store;
    struct cached_stack *stack = &store[place].stack;
    __builtin_prefetch(store + stack->latest_successor);
    __builtin_prefetch(store + stack->latest_successor - 1);
    cache->last->latest_successor = place;
    cache->last = stack;
    return stack->number;
}

/* The number of the call's stack, or 0 if the cache does not predict it. */
static ALWAYS_INLINE uint32_t stack_cache_predict(struct stack_cache *cache,
                                                  const struct call *call)
{
    if (unlikely(!stack_cache_is_usable(cache)))
        return 0;
    size_t place = *stack_cache_prediction(cache, call);
    const union cache_line *line = cache->store + place;
    return likely(stack_cache_has_caller(line, call) &&
                  stack_cache_confirm(cache->store, line, call, &(uint64_t){0}))
               ? stack_cache_move_to(cache, place)
               : 0;
}

/* The same, for a stack that was not predicted. */
uint32_t stack_cache_search(struct stack_cache *cache, const struct call *call);

/* Offers the cache the stack that was walked after a search. Its call must still be running. */
void stack_cache_add(struct stack_cache *cache, const struct walker *walker, uint32_t number);

/* Gives the stack of the last call another number, if the cache has it. */
static inline void stack_cache_renumber(struct stack_cache *cache, uint32_t old, uint32_t number)
{
    if (cache->store && cache->last->number == old)
        cache->last->number = number;
}

/* Empties the cache, for another thread's stack or a new numbering of stacks. */
void stack_cache_reset(struct stack_cache *cache);
