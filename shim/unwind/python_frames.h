/* Reads a thread's Python frames from the interpreter's own lists. A thread's frames change only as
 * it runs them, so it can read its own with or without the GIL. Nothing here locks or allocates. */
#pragma once

#include "unwind/python_memory.h"

enum {
    PYTHON_DEPTH_MAX = 4096
};

uintptr_t python_search_state(uintptr_t own, uintptr_t *borrowed, struct span stack);

/* The PyThreadState that the calling thread runs on, or 0. `stack` is the part of its C stack that
 * is in use, and `borrowed` is where it remembers a state that is not its own. */
static ALWAYS_INLINE uintptr_t python_state(uintptr_t *borrowed, struct span stack)
{
    uintptr_t own = python.own_state();
    if (likely(own) && (python.at.follows_swaps || likely(python.current_state() == own)))
        return own;
    return python_search_state(own, borrowed, stack);
}

/* The innermost frame of a state, or 0. */
static ALWAYS_INLINE uintptr_t python_innermost(struct stack_reader *reader, uintptr_t state)
{
    bool is_in_call = python.at.state_call && python.at.linking != PYTHON_CALL_EACH;
    uintptr_t first =
        python_word(reader, state + (is_in_call ? python.at.state_call : python.at.current_frame));
    /* At its end, the interpreter frees the states of threads that still run without the GIL. If
     * that has not begun now, then the word above was good. */
    atomic_thread_fence(memory_order_acquire);
    if (unlikely(python.is_finalizing()) && python.current_state() != state)
        return 0;
    return is_in_call ? python_word(reader, first + python.at.current_frame) : first;
}

/* A hash of all that the frames from here outwards are named and placed by. It trusts the list. */
static ALWAYS_INLINE uint64_t python_hash_frames(uint64_t hash, uintptr_t frame)
{
    const struct python_layout *at = &python.at;
    for (size_t left = PYTHON_DEPTH_MAX + 1; frame && left; left--) {
        uintptr_t code = python_reference(NULL, frame + at->frame_code);
        uint64_t epoch = atomic_load_explicit(python_epoch(code), memory_order_relaxed);
        uint64_t mark = *(const uint8_t *)(frame + at->frame_mark);
        hash = hash_number(hash + python_word(NULL, frame + at->frame_instruction)) +
               hash_number(code + (epoch << 40) + (mark << 32));
        frame = python_word(NULL, frame + at->frame_previous);
    }
    return hash_number(hash);
}

/* A step outwards along a state's frames: a frame, or the end of those that one call of the
 * interpreter's main loop runs. */
struct python_step {
    enum {
        PYTHON_FRAME,
        PYTHON_HIDDEN, /* a frame that Python itself would not show, since it has not started */
        PYTHON_CALL,
        PYTHON_END,
        PYTHON_UNREADABLE,
    } kind;
    uintptr_t address; /* of the frame; or for a call, in its native frame on the C stack */
    uintptr_t code;
    size_t offset; /* of the frame's instruction, in bytes */
};

struct python_cursor {
    struct stack_reader *reader;
    uintptr_t frame, call;
    bool call_ends; /* the last frame was the outermost of its call */
};

struct python_cursor python_cursor_at(struct stack_reader *reader, uintptr_t state,
                                      uintptr_t innermost);

/* It checks all that it reads. */
struct python_step python_step(struct python_cursor *cursor);
