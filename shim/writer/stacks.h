/* Numbers for stacks: the nodes of a trie that all threads share. Only new nodes are written, and
 * before any other thread can find them.
 *
 * A node is found by a 64-bit hash of its whole path, so a stack costs one lookup however many of
 * its frames are new to the walker. Among a million stacks, the odds that two are taken for one are
 * 1 in 18 million. */
#pragma once

#include "writer/lane.h"

/* Starts afresh, in a new process image. */
void stacks_start(void);

extern struct cache stack_trie;

/* Gives the walker's stack a number, and so too each part of it that has none. */
uint32_t stacks_define(struct lane *lane);

static inline uint64_t stack_root_key(const struct walker *walker)
{
    return walker->truncated ? UINT64_C(0x8cb92ba72f3d8dd7) : UINT64_C(0x5851f42d4c957f2d);
}

/* The first half of stack_of. The lookup's cache miss can overlap whatever is done in between. */
static ALWAYS_INLINE uint64_t stack_key(struct lane *lane, const struct call *call)
{
    struct walker *walker = &lane->walker;
    size_t kept = walker_walk(walker, call);
    uint64_t key = kept ? walker->frames[kept - 1].key : stack_root_key(walker);
    for (struct walk_frame *frame = walker->frames + kept; frame < walker->frames + walker->depth;
         frame++) {
        if (likely(frame->rule.frame))
            key = hash_number(key + frame->rule.frame) | 1;
        frame->key = key;
    }
    cache_prefetch(&stack_trie, key);
    return key;
}

static ALWAYS_INLINE uint32_t stack_number(struct lane *lane, uint64_t key)
{
    uint32_t stack = cache_get(&stack_trie, key);
    return likely(stack) ? stack : stacks_define(lane);
}

static ALWAYS_INLINE uint32_t stack_of(struct lane *lane, const struct call *call)
{
    return stack_number(lane, stack_key(lane, call));
}
