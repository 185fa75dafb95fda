#include "unwind/stack_cache.h"

#include <string.h>

#include "base/memory.h"

enum {
    WALKS_BEFORE_STORE = 256,
    TRIES_MAX = 8,
    /* In lines. A thread starts with a small store; the first two that fill it get a large one. */
    SMALL_STORE = 1 << 10,
    LARGE_STORE = 1 << 14,
    LARGE_STORES_MAX = 2,
    INDEX_SLOTS_PER_LINE = 2,
};

_Static_assert(sizeof(union cache_line) == 64, "a stack or a group should fill one line");
_Static_assert(LARGE_STORE <= UINT16_MAX + 1, "a place must fit in 16 bits");

static _Atomic unsigned large_stores;

static size_t index_bytes(size_t lines)
{
    return lines * INDEX_SLOTS_PER_LINE * sizeof(uint16_t);
}

static size_t store_bytes(size_t lines)
{
    return lines * sizeof(union cache_line) + index_bytes(lines);
}

void stack_cache_reset(struct stack_cache *cache)
{
    if (!cache->used)
        return;
    memset(cache->index, 0, index_bytes(cache->size));
    memset(cache->last_groups, 0, sizeof cache->last_groups);
    cache->last = memset(cache->store, 0, sizeof *cache->store);
    cache->used = 0;
}

/* Without memory for it, the cache stays as it is. */
static COLD void replace_store(struct stack_cache *cache, size_t lines)
{
    union cache_line *store = memory_take(store_bytes(lines));
    if (!store)
        return;
    memory_discard(cache->store, store_bytes(cache->size));
    *cache = (struct stack_cache){store, &store->stack, cache->generation, .size = lines,
                                  .index = (uint16_t *)(store + lines)};
}

uint32_t stack_cache_search(struct stack_cache *cache, const struct call *call)
{
    if (!stack_cache_is_usable(cache))
        return 0;
    uint64_t differences = 0, slot_count = (uint64_t)cache->size * INDEX_SLOTS_PER_LINE;
    for (int tries = 0; tries < TRIES_MAX; tries++) {
        uint64_t hash = stack_cache_hash(call, differences) >> 32, difference;
        cache->vacancy = &cache->index[hash * slot_count >> 32];
        size_t place = *cache->vacancy;
        if (!stack_cache_has_caller(cache->store + place, call))
            break;
        if (stack_cache_confirm(cache->store, cache->store + place, call, &difference)) {
            *stack_cache_prediction(cache, call) = place;
            return stack_cache_move_to(cache, place);
        }
        differences = differences * 5 + difference;
    }
    return 0;
}

/* Stores the walker's stack. Returns its place, or 0 if its checks do not fit in groups. */
static size_t keep(struct stack_cache *cache, const struct walker *walker, uint32_t number)
{
    const struct walk_frame *frame = &walker->frames[walker->depth - 1];
    size_t count = frame->checks, outer = 0;
    if (!count || count > CACHED_GROUPS_MAX * GROUP_CHECKS)
        return 0;
    for (size_t first = 0; first < count; first += GROUP_CHECKS) {
        struct check_group *group = &cache->store[cache->used + 1].group;
        uintptr_t differing_bits = 0;
        /* The innermost group repeats its first check, if it has too few. */
        for (size_t i = 0; i < GROUP_CHECKS; i++) {
            size_t index = first + GROUP_CHECKS - 1 - i;
            struct walk_check check = walker->checks[index < count ? index : count - 1];
            group->values[i] = check.value;
            group->slots[i] = (uintptr_t)check.slot;
            differing_bits |= (uintptr_t)check.slot ^ frame->call.sp;
        }
        group->outer = outer * sizeof *cache->store;
        if (differing_bits > UINT32_MAX)
            return 0;
        uint16_t *last = &cache->last_groups[first / GROUP_CHECKS];
        if (first + GROUP_CHECKS >= count || !*last ||
            memcmp(group, &cache->store[*last].group, sizeof *group) != 0)
            *last = ++cache->used;
        outer = *last;
    }
    cache->store[++cache->used].stack =
        (struct cached_stack){frame->call, number, .bp_matters = frame->bp_matters};
    return cache->used;
}

static void make_room(struct stack_cache *cache, uint32_t generation)
{
    bool is_full = cache->used + CACHED_GROUPS_MAX + 2 > cache->size;
    if (is_full && cache->size == SMALL_STORE && large_stores < LARGE_STORES_MAX) {
        large_stores++;
        replace_store(cache, LARGE_STORE);
    }
    if (is_full || cache->generation != generation)
        stack_cache_reset(cache);
    cache->generation = generation;
}

void stack_cache_add(struct stack_cache *cache, const struct walker *walker, uint32_t number)
{
    if (unlikely(!cache->store) && ++cache->walks % WALKS_BEFORE_STORE == 0)
        replace_store(cache, SMALL_STORE);
    if (!cache->store)
        return;
    size_t place = 0;
    if (walker->reusable && walker->depth) {
        make_room(cache, walker->generation);
        place = keep(cache, walker, number);
        *stack_cache_prediction(cache, &walker->frames[walker->depth - 1].call) = place;
        if (cache->vacancy)
            *cache->vacancy = place;
    }
    stack_cache_move_to(cache, place);
}
