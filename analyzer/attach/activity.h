/* What a thread of another process is doing, by the system call that it is in. */
#pragma once

#include "attach/tracee.h"

enum {
    ARGUMENTS = 6
};

/* From the best for us to the worst. */
enum activity {
    WAITS_FOR_EVER, /* or until a time that repeating the call does not change */
    WAITS_A_WHILE,
    RUNS,
    WAITS_OTHERWISE, /* it can be stopped, but not used */
    TRANSFERS,       /* a stop would cut its read or write short */
};

struct system_call {
    long number; /* -1 for none */
    uint64_t arguments[ARGUMENTS], sp, pc;
};

/* From /proc, with no stop. */
struct system_call system_call_read(pid_t pid, pid_t tid);

/* The call that a stopped thread will make again. */
struct system_call system_call_of(const struct tracee *tracee);

enum activity activity_of(const struct system_call *call);
