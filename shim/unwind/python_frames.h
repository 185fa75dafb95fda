/* Reads a thread's Python frames from the interpreter's own lists. A thread's frames change only as
 * it runs them, so it can read its own with or without the GIL. Nothing here locks or allocates. */
#pragma once

#include "unwind/python_memory.h"

/* A stack that is deeper than the second is cut between the two. With the native frames, it stays
 * within the 16,384 that a trace allows. */
enum {
    PYTHON_DEPTH_KEPT = 4096,
    PYTHON_DEPTH_MAX = 5096
};

/* The part of the calling thread's C stack that is in use. The first thread's stack is the highest,
 * and any other has the thread's pointer at its top. */
static inline struct span python_stack_above(uintptr_t sp)
{
    uintptr_t pointer = arch_thread_pointer();
    return (struct span){sp, pointer > sp ? pointer : UINTPTR_MAX};
}

uintptr_t python_search_state(uintptr_t own, uintptr_t *borrowed, uintptr_t sp);

/* The PyThreadState that the calling thread runs on, or 0. `borrowed` is where it remembers a state
 * that is not its own. */
static ALWAYS_INLINE uintptr_t python_state(uintptr_t *borrowed, const struct call *call)
{
    uintptr_t own = python.own_state();
    if (likely(own) && (python.at.follows_swaps || likely(python.current_state() == own)))
        return own;
    return python_search_state(own, borrowed, call->sp);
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

/* Mixes in what a frame is named by. One multiplication is all that the fast path can afford. */
static ALWAYS_INLINE uint64_t python_mix(uint64_t hash, uintptr_t code, uintptr_t instruction)
{
    uint64_t epoch = atomic_load_explicit(python_epoch(code), memory_order_relaxed);
    __uint128_t product =
        (__uint128_t)(hash ^ instruction) * (code + epoch + UINT64_C(0x9e3779b97f4a7c15));
    return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

/* A hash of all that the frames from here outwards are named and placed by. It trusts the list. */
static ALWAYS_INLINE uint64_t python_hash_frames(uint64_t hash, uintptr_t frame)
{
    const size_t code = python.at.frame_code, instruction = python.at.frame_instruction;
    const size_t is_entry = python.at.frame_is_entry, previous = python.at.frame_previous;
    for (size_t left = PYTHON_DEPTH_MAX + 1; frame && left; left--) {
        uintptr_t mark = is_entry ? *(const uint8_t *)(frame + is_entry) : 0;
        hash = python_mix(hash, python_word(NULL, frame + code) + mark,
                          python_word(NULL, frame + instruction));
        frame = python_word(NULL, frame + previous);
    }
    return hash;
}

struct python_cursor {
    uintptr_t frame, call;
    bool call_ends; /* the last frame was the outermost of its call */
};

static inline struct python_cursor python_cursor_at(struct stack_reader *reader, uintptr_t state,
                                                    uintptr_t innermost)
{
    bool has_calls = python.at.linking != PYTHON_ENTRY_FRAMES;
    return (struct python_cursor){
        innermost, .call = has_calls ? python_word(reader, state + python.at.state_call) : 0};
}

/* `cursor->frame` is the caller of `frame`. */
static ALWAYS_INLINE bool python_is_outermost_of_call(struct stack_reader *reader,
                                                      const struct python_cursor *cursor,
                                                      uintptr_t frame)
{
    const struct python_layout *at = &python.at;
    if (at->linking == PYTHON_CALL_LISTS) {
        uintptr_t outer = python_word(reader, cursor->call + at->call_previous);
        return outer && cursor->frame == python_word(reader, outer + at->current_frame);
    }
    /* While `throw` passes through a waiting generator, that is in the list but has no call. */
    return at->linking == PYTHON_CALL_EACH &&
           (!python_word(reader, frame + at->frame_generator) ||
            (int32_t)python_number(reader, frame + at->frame_depth, sizeof(int)) < 0);
}

/* Of frame_owner. */
enum {
    PYTHON_OWNED_BY_GENERATOR = 1,
    PYTHON_OWNED_BY_C_STACK = 3 /* as are all from here on */
};

/* A step outwards along a state's frames. One member is set, or none at the end. */
struct python_step {
    uintptr_t frame;
    uintptr_t call; /* an address in the native frame that runs the frames since the last call */
};

static ALWAYS_INLINE struct python_step python_step(struct stack_reader *reader,
                                                    struct python_cursor *cursor)
{
    const struct python_layout *at = &python.at;
    uintptr_t frame = cursor->frame, call = cursor->call;
    if (cursor->call_ends && call) {
        cursor->call_ends = false;
        cursor->call = python_word(reader, call + at->call_previous);
        return (struct python_step){.call = call};
    }
    if (!frame)
        return (struct python_step){0};
    cursor->frame = python_word(reader, frame + at->frame_previous);
    if (at->linking == PYTHON_ENTRY_FRAMES &&
        python_number(reader, frame + at->frame_owner, 1) >= PYTHON_OWNED_BY_C_STACK)
        return (struct python_step){.call = frame};
    cursor->call_ends = call && python_is_outermost_of_call(reader, cursor, frame);
    return (struct python_step){.frame = frame};
}

/* Where in its code a frame is. */
struct python_place {
    enum {
        PYTHON_UNREADABLE,
        PYTHON_HIDDEN, /* Python itself would not show the frame, since it has not started */
        PYTHON_SHOWN,
    } kind;
    uintptr_t code;
    size_t offset; /* of its instruction, in bytes; SIZE_MAX before the first */
};

/* It checks all that it reads. */
struct python_place python_place_of(struct stack_reader *reader, uintptr_t frame);

/* Whether a code object that is being freed is that of a script which has just ended: a module's,
 * with no Python code to return to. */
bool python_script_has_ended(uintptr_t code);

/* Whether the calling thread is in an `import`. */
bool python_is_importing(void);
