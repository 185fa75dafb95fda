/* How a thread stops ("parks") for a checkpoint, and the lock that lets one thread at a time take
 * one. A thread parks itself in a signal handler or on entering a hook, but never inside a hook,
 * where the heap and the trace may disagree. */
#pragma once

#include "scan/waits.h"
#include "writer/thread.h"

/* libc lets no program block this signal. So if it is blocked, that is by libc, while a thread
 * starts or ends, or by the shim. */
enum {
    SIGNAL_CANCEL = 32
};

/* The state of a parked thread. It lives on that thread's stack. */
struct parked {
    struct parked *next;
    _Atomic bool released;
    uint32_t tid;
    uintptr_t thread_pointer;
    uintptr_t sp;                         /* its stack is in use from here up */
    uintptr_t pc;                         /* unless a signal interrupted it */
    struct span shim_frames, fresh_stack; /* stack that holds nothing of the program's */
    uintptr_t words[CONTEXT_WORDS];
    struct wait *wait; /* null unless a signal interrupted it */
};

/* Describes the calling thread, given its registers at a function call. */
void parking_describe(struct parked *self, const struct registers *registers);

/* The same from a signal handler, whose frames reach down to `handler_sp`. */
void parking_describe_interrupted(struct parked *self, struct wait *wait, uintptr_t handler_sp);

/* The registers from which its stack can be unwound. */
struct registers parking_registers(const struct parked *parked);

/* Takes the lock, and parks while other threads take their checkpoints. Signals must be blocked. */
void parking_lock(struct parked *self);

/* For the holder of the lock. From parking_open until the release, every thread that can, parks. */
void parking_open(void);
void parking_each(void (*visit)(struct parked *));
void parking_release_and_unlock(bool process_ends);

/* The handler of the signal that asks a thread to park. It must block every signal. */
void parking_on_signal(int signal, siginfo_t *info, void *context);

/* Keeps other threads from entering a hook, but does not park them. False if tracing is in
 * another state than `from`, or a checkpoint is under way. The release turns tracing on, unless it
 * has been turned off meanwhile. */
bool parking_hold_hooks(int from);
void parking_release_hooks(void);

/* Makes the next hook of any thread find TRACING_PAUSED, unless a checkpoint is under way. */
void parking_pause_hooks(void);

/* For a checkpoint request whose signal arrived inside a hook, where a busy thread can spend almost
 * all its time. The signal is sent again just before the next hook. Signals must be blocked. */
void parking_defer_request(void);

/* For a thread that finds TRACING_PAUSED as it is about to enter a hook. */
void parking_yield(void);

/* In a new child: forgets the parent's threads. */
void parking_reset(void);
