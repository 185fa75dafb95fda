/* Stops the other threads for a checkpoint, without ptrace, by sending each a real-time signal that
 * the program does not use. A thread that blocks the signal is left running. */
#pragma once

#include "scan/parking.h"

struct task {
    uint32_t tid;
    struct parked *parked;       /* null if it could not be stopped */
    const struct thread *thread; /* null if it has never called a hook */
    unsigned listed_in;          /* the last round in which /proc listed it */
    unsigned rounds_asleep;      /* in a row, with the signal blocked */
    struct system_call seen;     /* the last system call that it was found in */
    uint64_t caught;
    bool unfiltered, signalled;
};

struct world {
    struct task *tasks; /* the caller among them */
    size_t count;
    int error; /* why the threads could not be listed, or 0 */
};

/* The caller holds parking_lock. `blocked` is the caller's own signal mask, which hints at the
 * signals that the program uses. */
struct world world_stop(struct parked *self, uint64_t blocked);

void world_resume_and_unlock(bool process_ends);

/* For a new child, in which the thread that was taking a checkpoint no longer exists. */
void world_reset(void);
