/* Numbers for stacks: the nodes of a trie that all threads share. Only new nodes are written, and
 * before any other thread can find them.
 *
 * A stack is found by a 64-bit hash of its whole path, so it costs one lookup however many of
 * its frames are new to the walker. Among a million stacks, the odds that two are taken for one are
 * 1 in 18 million. */
#pragma once

#include "writer/lane.h"

/* Starts afresh, in a new process image. */
void stacks_start(void);

extern struct cache stack_trie;

/* In the stack cache, this bit marks a base of python_stacks.h. */
#define STACK_BASE UINT32_C(0x80000000)

/* The slow paths of stack_key and stack_number. `cached` is what the stack cache has, or 0. */
uint64_t stacks_walk(struct lane *lane, const struct call *call, uint32_t cached);
uint32_t stacks_look_up(struct lane *lane, uint64_t key);

/* Walks the stack, and returns the hash of its native frames. */
uint64_t stacks_walk_natively(struct lane *lane, const struct call *call);

/* The number of the stack of any frames, the outermost first. It sets their keys and numbers, but
 * for the first `kept`, which still have them from an earlier call. */
uint32_t stacks_number_of(struct lane *lane, struct walk_frame *frames, size_t kept, size_t depth,
                          bool truncated);

/* The first half of stack_of. The key is twice the stack's number if that is known, and else the
 * hash of its path, which is odd. Work done before stack_number hides the lookup's cache miss. */
static ALWAYS_INLINE uint64_t stack_key(struct lane *lane, const struct call *call)
{
    uint32_t cached = stack_cache_predict(&lane->stack_cache, call);
    return likely((int32_t)cached > 0) ? (uint64_t)cached * 2 : stacks_walk(lane, call, cached);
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
