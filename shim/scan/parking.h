/* How a thread stands still for a checkpoint, and whose turn it is to take one. A thread parks
 * itself in a signal's handler, or on its way into a hook; never inside one, where the heap and the
 * trace may disagree. */
#pragma once

#include "scan/waits.h"
#include "writer/thread.h"

/* libc lets no program block this one. It does so itself while a thread starts or ends, and so does
 * the shim. */
enum {
    SIGNAL_CANCEL = 32
};

/* What a thread that stands still says of itself. It lives on that thread's stack. */
struct parked {
    struct parked *next;
    _Atomic bool released;
    uint32_t tid;
    uintptr_t thread_pointer;
    uintptr_t sp;                         /* its stack is in use from here up */
    struct span shim_frames, fresh_stack; /* stack that holds nothing of the program's */
    uintptr_t words[CONTEXT_WORDS];
    struct wait *wait; /* null unless a signal interrupted it */
};

/* Fills in the calling thread, as it is at a call that left it these registers. */
void parking_describe(struct parked *self, const struct registers *registers);

/* The same in a signal's handler, whose frames reach down to `handler_sp`. */
void parking_describe_interrupted(struct parked *self, struct wait *wait, uintptr_t handler_sp);

/* Waits for the turn to take a checkpoint, parked while others take theirs. Signals are blocked. */
void parking_lock(struct parked *self);

/* For the holder of the lock. From the first until the last, threads that can park do. */
void parking_open(void);
void parking_each(void (*visit)(struct parked *));
void parking_release_and_unlock(bool process_ends);

/* The handler of the signal that asks a thread to park. It must block every signal. */
void parking_on_signal(int signal, siginfo_t *info, void *context);

/* Keeps other threads from entering a hook, and stops none. False if a checkpoint is wanted or
 * under way. */
bool parking_hold_hooks(void);
void parking_release_hooks(void);

/* For a knock that came inside a hook, where a thread can spend all but an instant of its time. It
 * comes again just before the next hook. Signals must be blocked. */
void parking_defer_request(void);

/* For a thread that meets TRACING_PAUSED outside any hook. */
void parking_yield(void);

/* In a new child: forgets the parent's threads. */
void parking_reset(void);
