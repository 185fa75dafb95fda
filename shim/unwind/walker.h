/* The fast unwinder. A walker keeps its last stack, and a list of checks: the words in memory that
 * the walk depended on. The next walk goes only until it meets a frame of that stack, and confirms
 * the rest by comparing those words, so the result is still exact. It does not lock, allocate from
 * the program's heap, or touch errno. It has one user at a time. */
#pragma once

#include "unwind/reader.h"
#include "unwind/rule.h"

/* A deeper stack is cut somewhere between these two depths. The cut stays at the same frame while
 * the stack grows and shrinks, so that deep stacks still begin alike, and share their nodes in the
 * trie. At a fixed depth, each would begin at another frame. */
enum {
    WALK_DEPTH_KEPT = 8192,
    WALK_DEPTH_MAX = 11264
};

struct walk_frame {
    /* The frame's own memory starts at call.sp. arch_code_address(call.pc) - 1 is in its current
     * instruction, even if a signal interrupted that. */
    struct call call;
    union rule rule;
    /* Set by writer/stacks.c: the hash of the stack down to this frame, and its number or 0. */
    uint64_t key;
    uint32_t number;
    uint16_t checks; /* how many of the checks lead from here to the outermost frame */
    bool bp_matters; /* unwinding from this frame depends on call.bp */
};

struct walk_check {
    const uintptr_t *slot;
    uintptr_t value;
};

struct walker {
    struct walk_frame *frames; /* the outermost first */
    size_t depth;
    bool truncated; /* there are frames beyond the outermost */

    bool is_cut;               /* it is truncated for its depth */
    bool reusable, names_read; /* as in struct walk_state */
    uint32_t generation;
    size_t capacity;
    struct walk_check *checks;
    struct walk_frame *fresh; /* the frames of the current walk, the innermost first */
    struct stack_reader reader;
};

/* Makes `frames` the stack of a call. Returns how many of them are kept from the last walk. */
size_t walker_walk(struct walker *walker, const struct call *start);

/* Prepares for another thread's stack. */
void walker_reset(struct walker *walker);
