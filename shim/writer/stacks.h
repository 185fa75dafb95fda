/* Numbers for stacks: the nodes of a trie that all threads share. Only new nodes are written, and
 * before any other thread can find them. */
#pragma once

#include "writer/lane.h"

/* Starts afresh, in a new process image. */
void stacks_start(void);

extern struct cache stack_trie;

/* Gives numbers to the walker's frames from `first` on, none of which has one. Returns the last. */
uint32_t stacks_define(struct lane *lane, size_t first, uint32_t parent);

static inline uint64_t stack_key(uint32_t parent, uint32_t frame)
{
    return (uint64_t)parent << 32 | frame;
}

static ALWAYS_INLINE uint32_t stack_of(struct lane *lane, const struct call *call)
{
    struct walker *walker = &lane->walker;
    size_t kept = walker_walk(walker, *call);
    uint32_t stack = kept                ? walker->frames[kept - 1].stack
                     : walker->truncated ? STACK_TRUNCATED
                                         : STACK_EMPTY;
    for (size_t i = kept; i < walker->depth; i++) {
        struct walk_frame *frame = &walker->frames[i];
        if (likely(frame->rule.frame)) {
            uint32_t child = cache_get(&stack_trie, stack_key(stack, frame->rule.frame));
            if (unlikely(!child))
                return stacks_define(lane, i, stack);
            stack = child;
        }
        frame->stack = stack;
    }
    return stack;
}
