/* How every hook begins and ends. One test separates the fast path from the rare cases: start-up, a
 * new or ended thread, a new child, a hook within a hook, and a checkpoint that is under way. */
#pragma once

#include "writer/thread.h"

struct lane *hook_enter_slowly(uintptr_t allocation_caller);
void hook_return_lane(struct lane *lane);

/* For a thread that is outside. See threads_are_in_hooks for the order. */
static ALWAYS_INLINE bool hook_try_enter(struct thread *thread)
{
    thread->state = THREAD_INSIDE;
    atomic_signal_fence(memory_order_seq_cst);
    if (likely(atomic_load_explicit(&tracing.state, memory_order_relaxed) == TRACING_ON))
        return true;
    thread->state = THREAD_OUTSIDE;
    return false;
}

/* Returns the lane to write to, or null if this call is not recorded. Either way, `real` is ready.
 * An allocation hook passes its return address, so that a nested call from the allocator, as when
 * its calloc calls malloc, is not recorded as a block of the program's. Other hooks pass 0. */
static ALWAYS_INLINE struct lane *hook_enter(uintptr_t allocation_caller)
{
    struct thread *thread = current_thread;
    if (unlikely(thread->state != THREAD_OUTSIDE || !hook_try_enter(thread)))
        return hook_enter_slowly(allocation_caller);
    struct lane *lane = thread->lane;
    if (!lane)
        __builtin_unreachable();
    return lane;
}

/* For a lane that is not borrowed. */
static ALWAYS_INLINE void hook_leave_own(struct lane *lane)
{
    atomic_signal_fence(memory_order_seq_cst);
    lane->thread->state = THREAD_OUTSIDE;
}

static ALWAYS_INLINE void hook_leave(struct lane *lane)
{
    if (unlikely(lane->borrowed))
        hook_return_lane(lane);
    else
        hook_leave_own(lane);
}

static inline void hook_leave_indirect(struct lane **lane)
{
    if (*lane)
        hook_leave(*lane);
}

/* Makes `real` ready, for a hook that has nothing to record yet. */
static inline void hook_prepare(void)
{
    struct lane *lane = hook_enter(0);
    hook_leave_indirect(&lane);
}

/* The real function, for a hook that records nothing and so need not wait for a checkpoint. */
#define REAL(name) (likely(real.name) ? real.name : (hook_prepare(), real.name))

/* Runs the statement that follows inside a hook, with `lane` set, if the call is recorded. */
#define WITH_LANE(lane) \
    for (struct lane * lane##_held __attribute__((cleanup(hook_leave_indirect))) = hook_enter(0), \
                                   *lane = lane##_held; /* NOLINT(bugprone-macro-parentheses) */ \
         lane; (lane) = NULL)
