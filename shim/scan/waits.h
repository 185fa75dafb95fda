/* Hides the shim's signals from a thread that is waiting in a system call. A handler makes most
 * waits fail with EINTR. This resumes a wait that has no timeout, or one that the kernel updates. A
 * handler cannot tell which call it interrupted, so the sender reads that from /proc first. */
#pragma once

#include <ucontext.h>

#include "base/sys.h"

struct wait {
    ucontext_t *context;
    struct system_call call; /* its pc is 0 while that is unknown */
    uint64_t caught;         /* the signals that the program has handlers for */
    bool unfiltered;         /* no seccomp filter could forbid a substitute call */
    bool process_ends;
    uint64_t deadline; /* of an attached process's wait, from its first interruption; or 0 */
};

/* From a thread's `syscall` file in /proc. Its pc is 0 if the thread is in no call. */
struct system_call waits_parse(const char *text);

/* Stores `seen` in the wait, if the registers show that the signal interrupted that call. */
void waits_identify(struct wait *wait, const struct system_call *seen);

/* The body of a handler that blocks every signal: runs the callback, then resumes the wait. */
typedef void wait_callback(struct wait *wait);
void waits_serve(ucontext_t *context, wait_callback *callback);
