/* One thread of another process, stopped by ptrace, and calls of functions on it. x86-64 only.
 *
 * No code is written into the process. A call returns to libc's signal trampoline, with a signal
 * frame on the stack that holds the thread's registers and signal mask. So the thread puts itself
 * back, and this process may be killed at any moment. SIGCHLD must be blocked. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/user.h>

#include "base/array.h"

struct tracee {
    pid_t tid;
    struct user_regs_struct registers; /* as it was stopped */
    bool has_called, is_stopped;
    uint64_t frame; /* the calls' return address is here, and their stack below */
    uint64_t data;  /* room for their arguments */
    /* Threads that are kept stopped during its calls, unless a call seems to wait for them. */
    ARRAY(struct tracee) others;
};

enum {
    /* What the calls may need of the stack: dlopen, and the allocator's set-up for a thread. */
    TRACEE_CALL_BYTES = 32 << 10
};

/* Returns 0 or an errno. A wait that this ends early will be repeated. */
int tracee_stop(struct tracee *tracee, pid_t tid);

/* Lets it go on. A signal that came meanwhile interrupts its wait, as it would have. */
void tracee_release(struct tracee *tracee);
void tracee_release_others(struct tracee *tracee);

/* Whether it was blocked in a system call that can be made again. */
bool tracee_was_waiting(const struct tracee *tracee);

/* Writes the signal frame below the stack pointer, and leaves room for data. False if that would
 * bring a call's stack below `floor`. Nothing else changes. */
bool tracee_prepare(struct tracee *tracee, uint64_t trampoline, size_t data_size, uint64_t floor);

bool tracee_write(const struct tracee *tracee, uint64_t address, const void *bytes, size_t size);

/* Calls a function and waits for it. Its result is lost, but `*system_result` gets that of its last
 * system call. False if the thread has ended, was stopped, or takes too long: it is then on its
 * own. */
bool tracee_call(struct tracee *tracee, uint64_t function, const uint64_t arguments[3],
                 long *system_result);
