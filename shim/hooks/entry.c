#include "hooks/entry.h"

#include "base/host.h"
#include "hooks/scheduled.h"
#include "hooks/startup.h"
#include "scan/parking.h"

static struct lane *enter_again(struct thread *thread, uintptr_t allocation_caller)
{
    /* A call from libc is a signal handler's strdup or printf: libc's malloc calls no hook. */
    if (span_has(host.shim, allocation_caller) ||
        span_has(host.allocator_library, allocation_caller))
        return NULL;
    struct lane *lane = lane_take(thread);
    if (lane)
        lane->borrowed = true;
    return lane;
}

NOINLINE struct lane *hook_enter_slowly(uintptr_t allocation_caller)
{
    for (;;) {
        int state = tracing.state;
        struct thread *thread = current_thread;
        if (state == TRACING_OFF)
            return NULL;
        if (state == TRACING_UNSTARTED) {
            startup_begin_image();
        } else if (thread->state == THREAD_INSIDE) {
            return enter_again(thread, allocation_caller);
        } else if (state == TRACING_PAUSED) {
            if (!scheduled_take_due())
                parking_yield();
        } else if (thread->state == THREAD_OUTSIDE) {
            if (hook_try_enter(thread))
                return thread->lane;
        } else {
            struct lane *lane = thread_enter_first(NULL);
            if (lane)
                return lane;
        }
    }
}

void hook_return_lane(struct lane *lane)
{
    if (lane == lane->thread->lane)
        thread_leave_last(lane->thread);
    else
        lane_release(lane);
}
