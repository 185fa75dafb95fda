/* New threads, so that one which never allocates is known too, with the bounds of its stack; and
 * the calls after which a thread's result can no longer be had. */
#include "base/glibc.h"
#include "hooks/entry.h"
#include "hooks/real.h"

static struct thread_stack *stack_with(pthread_t handle)
{
    static struct thread_stack untraced;
    return (tracing.state == TRACING_OFF ? NULL : thread_stack_of(handle)) ?: &untraced;
}

/* The routine is its last call, which leaves no frame of the shim's under the thread's own. */
static void *start_thread(void *context)
{
    struct thread *thread = context;
    void *(*routine)(void *) = thread->start;
    void *argument = thread->argument;
    if (thread->unguarded_stack_bytes)
        thread->stack_bottom =
            page_up(arch_thread_pointer() + glibc_thread.end - thread->unguarded_stack_bytes);
    struct lane *lane = tracing.state == TRACING_OFF ? NULL : thread_enter_first(thread);
    if (lane) {
        struct thread_stack *stack = stack_with(thread->handle);
        stack->reused = true;
        stack->unjoined += thread->joinable;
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
    /* libc keeps the stack's top, and works out the bottom even where there is none. */
    thread->libc_stack = (uintptr_t)bottom + size == 0;
    if (!thread->libc_stack)
        thread->stack_bottom = (uintptr_t)bottom;
    else if (!guard)
        pthread_attr_getstacksize(attributes, &thread->unguarded_stack_bytes);
}

/* The program may have changed them. */
static void take_default_attributes(struct thread *thread)
{
    pthread_attr_t defaults;
    if (pthread_getattr_default_np(&defaults) != 0)
        return;
    take_attributes(thread, &defaults);
    pthread_attr_destroy(&defaults);
}

/* Null if it is not traced. */
static struct thread *expect_thread(void *(*routine)(void *), void *argument)
{
    struct thread *thread = NULL;
    threads_were_started = true;
    WITH_LANE (lane) {
        thread = thread_new();
        if (thread) {
            thread->start = routine;
            thread->argument = argument;
        }
    }
    return thread;
}

EXPORT int pthread_create(pthread_t *handle, const pthread_attr_t *attributes,
                          void *(*routine)(void *), void *argument)
{
    struct thread *thread = expect_thread(routine, argument);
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

/* Its routine returns an int, in the same register, and that is never a pointer to keep. */
EXPORT int thrd_create(thrd_t *handle, thrd_start_t routine, void *argument)
{
    struct thread *thread = expect_thread((void *)routine, argument);
    if (!thread)
        return real.thrd_create(handle, routine, argument);
    take_default_attributes(thread);
    thread->joinable = false;
    int result = real.thrd_create(handle, (void *)start_thread, thread);
    if (result != thrd_success)
        thread_release(thread);
    return result;
}

#define DEFINE_RELEASE(name, parameters, ...) \
    EXPORT int name parameters \
    { \
        int error = REAL(name)(__VA_ARGS__); \
        if (!error) \
            stack_with(handle)->unjoined--; \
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
