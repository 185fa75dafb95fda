/* Hides the shim's signals from a thread that is waiting in the kernel. A handler cuts most waits
 * short; this makes one go on if it has no timeout, or has one that the kernel keeps up to date.
 *
 * The handler cannot tell which call it interrupted, so whoever sends the signal looks first. */
#pragma once

#include <ucontext.h>

#include "base/sys.h"

struct wait {
    ucontext_t *context;
    struct system_call call; /* its pc is 0 while that is unknown */
    uint64_t caught;         /* the signals that the program has handlers for */
    bool unfiltered;         /* no seccomp filter would mind a like call in its place */
    bool process_ends;
};

/* From a thread's `syscall` file in /proc. Its pc is 0 if the thread is in no call. */
struct system_call waits_parse(const char *text);

/* Takes the call that the thread was seen in, if that is the one that the signal interrupted. */
void waits_identify(struct wait *wait, const struct system_call *seen);

/* The whole of a handler that blocks every signal. The callback says what it learns of the wait. */
typedef void wait_callback(struct wait *wait);
void waits_serve(ucontext_t *context, wait_callback *callback);
