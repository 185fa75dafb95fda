/* What is known of a thread's stack once the thread has ended. libc keeps such stacks for reuse,
 * and a thread's return value stays there until it is joined. Nothing here locks, and no entry is
 * removed: the next thread on the same stack has the same handle. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/sys.h"

struct thread_stack {
    struct thread_stack *next;
    pthread_t handle;
    /* The thread pointer and return value of the last thread that ended here. 0 if none has. */
    uintptr_t pointer, result;
    uintptr_t bottom; /* 0 if a guard page shows it */
    bool of_libc;     /* libc made the stack, not the program */
    bool reused;      /* another thread has started here since */
    /* Joinable threads that started, less those that were joined or detached. It is a count because
     * different threads report those events, in any order. */
    _Atomic int unjoined;
};

/* Null if out of memory. */
struct thread_stack *thread_stack_of(pthread_t handle);

void thread_stacks_each(void (*visit)(struct thread_stack *));
