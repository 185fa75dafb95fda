/* What the shim keeps for each thread, behind one initial-exec pointer: dynamic thread-local data
 * would be allocated by malloc. */
#pragma once

#include "writer/lane.h"
#include "writer/thread_stacks.h"

enum thread_state {
    THREAD_NEW,     /* it has called no hook yet */
    THREAD_OUTSIDE, /* running the program's code */
    THREAD_INSIDE,  /* in a hook, with its lane in use */
    THREAD_ENDED,   /* past its destructors, though libc may still free its buffers */
};

struct thread {
    struct pool_item item;
    volatile enum thread_state state; /* signal handlers read it */
    uint32_t tid;                     /* 0 until it runs */
    struct lane *lane;
    int *errno_location;
    uint64_t owner;    /* a name's key, or 0 */
    uint32_t ignoring; /* how many calls of heapsake_ignore_begin are open */

    uint64_t *outer_owners;
    size_t owner_depth, owner_capacity;

    pthread_t handle;
    uintptr_t pointer;      /* its thread pointer, which is near the top of its stack */
    uintptr_t stack_bottom; /* 0 if a guard page shows it */
    bool libc_stack;        /* libc made the stack, and keeps it for another thread */
    bool transient;         /* a stand-in for an ended thread, for one hook call */
    unsigned destructor_rounds;

    void *(*start)(void *);
    void *argument;
    size_t stack_bytes;     /* if libc makes the stack */
    uint32_t creator_stack; /* the number of the call stack that created it */
    bool unguarded, joinable;

    uint64_t rss, rss_expiry; /* its last reading for a phase edge, and until when that serves */

    uint64_t fork_stamp; /* of the fork that it is in, or last made */
    bool forking, daemonizing;
};

extern __thread struct thread *current_thread __attribute__((tls_model("initial-exec")));
extern struct pool thread_pool;

/* Whether the process, or one that it was forked from, has had a second thread. */
extern bool threads_were_started;

/* Whether the parent had other threads when it forked this process. */
extern bool threads_left_behind;

/* Once in a process, before anything else here. */
void threads_prepare(void);

/* Allocates the state of a thread that has not started yet. Null if out of memory. */
struct thread *thread_new(void);
void thread_release(struct thread *thread);

/* Attaches `thread`, or with null a new one, to the calling thread, and enters a hook. Returns the
 * lane, or null if that fails, if tracing is off, or if a signal handler has attached one first. */
struct lane *thread_enter_first(struct thread *thread);

/* Ends the one call of a transient thread. */
void thread_leave_last(struct thread *thread);

/* In a new child, where only the calling thread is left and has no lane. */
void threads_reset(void);

/* Whether any other thread is in a hook. A thread marks itself before it reads the tracing state.
 * So once all processors have seen that tracing is off, a thread that is outside stays outside. */
bool threads_are_in_hooks(void);

/* Call before the program installs a seccomp filter. */
void threads_expect_filter(void);

/* Records the kernel's name for a thread of this process. */
void thread_note_name(struct lane *lane, enum note_type type, int tid, uint64_t number);
void threads_note_names(struct lane *lane);

void thread_push_owner(struct thread *thread, uint64_t owner);
bool thread_pop_owner(struct thread *thread);
void thread_set_ignoring(struct thread *thread, uint32_t depth);
