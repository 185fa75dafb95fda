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

/* The two halves of stack_of, for a stack that is not recalled. */
uint64_t stacks_walk(struct lane *lane, const struct call *call);
uint32_t stacks_look_up(struct lane *lane, uint64_t key);

/* The first half of stack_of: the hash of the stack's path, which is odd, or else twice its number.
 * The cache miss of looking a hash up can overlap whatever is done before the second half. */
static ALWAYS_INLINE uint64_t stack_key(struct lane *lane, const struct call *call)
{
    uint64_t number = stack_cache_find(&lane->stack_cache, call);
    return likely(number) ? number * 2 : stacks_walk(lane, call);
}

/* A key of 0 is the empty stack. */
static ALWAYS_INLINE uint32_t stack_number(struct lane *lane, uint64_t key)
{
    return likely(key % 2 == 0) ? key / 2 : stacks_look_up(lane, key);
}

static ALWAYS_INLINE uint32_t stack_of(struct lane *lane, const struct call *call)
{
    return stack_number(lane, stack_key(lane, call));
}
