/* Hooks thread creation, so that even a thread that never allocates is known, with the bounds of
 * its stack. Also hooks join and detach, which release that stack and the thread's return value. */
#include "base/glibc.h"
#include "hooks/entry.h"
#include "hooks/real.h"
#include "writer/stacks.h"

static struct thread_stack *stack_with(pthread_t handle)
{
    static struct thread_stack untraced;
    return (tracing.state == TRACING_OFF ? NULL : thread_stack_of(handle)) ?: &untraced;
}

/* Ends in a tail call, so that no frame of the shim's stays under the thread's own. */
static void *start_thread(void *context)
{
    struct thread *thread = context;
    void *(*routine)(void *) = thread->start;
    void *argument = thread->argument;
    if (thread->unguarded)
        thread->stack_bottom =
            page_up(arch_thread_pointer() + glibc_thread.end - thread->stack_bytes);
    struct lane *lane = thread_enter_first(thread);
    if (lane) {
        struct thread_stack *stack = stack_with(thread->handle);
        stack->reused = true;
        stack->unjoined += thread->joinable;
        if (thread->joinable)
            NOTE(lane, NOTE_JOINABLE,
                 .numbers = {thread->handle, thread->creator_stack, thread->stack_bytes});
    }
    hook_leave_indirect(&lane);
    return routine(argument);
}

static void take_attributes(struct thread *thread, const pthread_attr_t *attributes)
{
    void *bottom = NULL;
    size_t size = 0, guard = 1;
    int detach_state = PTHREAD_CREATE_JOINABLE;
    pthread_attr_getdetachstate(attributes, &detach_state);
    pthread_attr_getstack(attributes, &bottom, &size);
    pthread_attr_getguardsize(attributes, &guard);
    thread->joinable = detach_state == PTHREAD_CREATE_JOINABLE;
    /* libc stores the top, and subtracts the size even if no stack was given: then the sum is 0. */
    thread->libc_stack = (uintptr_t)bottom + size == 0;
    thread->unguarded = thread->libc_stack && !guard;
    if (thread->libc_stack)
        pthread_attr_getstacksize(attributes, &thread->stack_bytes);
    else
        thread->stack_bottom = (uintptr_t)bottom;
}

/* The program may have changed the defaults, with pthread_setattr_default_np. */
static void take_default_attributes(struct thread *thread)
{
    pthread_attr_t defaults;
    if (pthread_getattr_default_np(&defaults) != 0)
        return;
    take_attributes(thread, &defaults);
    pthread_attr_destroy(&defaults);
}

/* Returns null if the thread will not be traced. */
static struct thread *expect_thread(void *(*routine)(void *), void *argument,
                                    const struct call *call)
{
    struct thread *thread = NULL;
    threads_were_started = true;
    WITH_LANE (lane) {
        thread = thread_new();
        if (thread) {
            thread->start = routine;
            thread->argument = argument;
            thread->creator_stack = stack_of(lane, call);
        }
    }
    return thread;
}

EXPORT int pthread_create(pthread_t *handle, const pthread_attr_t *attributes,
                          void *(*routine)(void *), void *argument)
{
    struct thread *thread = expect_thread(routine, argument, &THIS_CALL());
    if (!thread)
        return real.pthread_create(handle, attributes, routine, argument);
    if (attributes)
        take_attributes(thread, attributes);
    else
        take_default_attributes(thread);
    int error = real.pthread_create(handle, attributes, start_thread, thread);
    if (error)
        thread_release(thread);
    return error;
}

/* A C11 routine returns an int in the same register. */
EXPORT int thrd_create(thrd_t *handle, thrd_start_t routine, void *argument)
{
    struct thread *thread = expect_thread((void *)routine, argument, &THIS_CALL());
    if (!thread)
        return real.thrd_create(handle, routine, argument);
    take_default_attributes(thread);
    int result = real.thrd_create(handle, (void *)start_thread, thread);
    if (result != thrd_success)
        thread_release(thread);
    return result;
}

static void note_joined(pthread_t handle)
{
    stack_with(handle)->unjoined--;
    WITH_LANE (lane)
        NOTE(lane, NOTE_JOINED, .numbers = {handle});
}

_Static_assert(thrd_success == 0, "C11's functions share the test for success below");

#define DEFINE_RELEASE(name, parameters, ...) \
    EXPORT int name parameters \
    { \
        int error = REAL(name)(__VA_ARGS__); \
        if (!error) \
            note_joined(handle); \
        return error; \
    }

DEFINE_RELEASE(pthread_detach, (pthread_t handle), handle)
DEFINE_RELEASE(pthread_join, (pthread_t handle, void **result), handle, result)
DEFINE_RELEASE(pthread_tryjoin_np, (pthread_t handle, void **result), handle, result)
DEFINE_RELEASE(pthread_timedjoin_np, (pthread_t handle, void **result, const struct timespec *end),
               handle, result, end)
DEFINE_RELEASE(pthread_clockjoin_np,
               (pthread_t handle, void **result, clockid_t clock, const struct timespec *end),
               handle, result, clock, end)
DEFINE_RELEASE(thrd_detach, (thrd_t handle), handle)
DEFINE_RELEASE(thrd_join, (thrd_t handle, int *result), handle, result)
