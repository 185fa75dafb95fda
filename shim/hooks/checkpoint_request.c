#include "hooks/checkpoint_request.h"

#include <string.h>

#include "base/proc.h"
#include "hooks/api.h"
#include "hooks/entry.h"
#include "hooks/real.h"
#include "hooks/startup.h"
#include "scan/schedule.h"

/* libc's handler, from the first pthread_cancel on. It ignores signals that libc did not send. */
static void (*_Atomic cancel_handler)(int, siginfo_t *, void *);

static void take_checkpoint(const void *wait, const struct registers *handler, void *stack)
{
    static char name[NAME_BYTES_MAX + 1];
    uint32_t asked = control->asked, before = asked - 1;
    if (atomic_compare_exchange_strong(&control->started, &before, asked)) {
        struct parked self;
        parking_describe_interrupted(&self, (struct wait *)wait, handler->value[REGISTER_SP]);
        struct proc_status status = proc_status(0);
        self.wait->unfiltered = !status.filters;
        self.wait->caught = status.caught;
        __builtin_memcpy(name, control->checkpoint_name, NAME_BYTES_MAX);
        /* `record` may be asking for one that was due before the program became idle. */
        const char *due = strcmp(name, PERIODIC_CHECKPOINT) == 0 ? schedule_claim() : NULL;
        api_checkpoint_as(
            &self, stack,
            (struct checkpoint_options){due ?: name, .cause = due ? CAUSE_OPTION : CAUSE_ORDINARY,
                                        .blocked = self.wait->context->uc_sigmask.__val[0]});
        if (due)
            schedule_end_claim();
        control->served = asked;
    }
}

static void serve_request(struct wait *wait)
{
    int state = tracing.state;
    if (state != TRACING_ON && state != TRACING_PAUSED)
        return;
    struct system_call seen = waits_parse(control->signalled_syscall);
    waits_identify(wait, &seen);
    /* In fork this thread holds locks that keep others in hooks. The signal will come again. */
    if (current_thread->forking || control->ending || control->asked == control->started)
        return;
    /* Inside a hook the heap and the trace may disagree. */
    if (current_thread->state == THREAD_INSIDE)
        parking_defer_request();
    else
        arch_call_on_fresh_stack(wait, take_checkpoint);
}

static void on_request_signal(int signal, siginfo_t *info, void *context)
{
    if (info->si_code != SI_TKILL || !cancel_handler) {
        waits_serve(context, serve_request);
        return;
    }
    /* libc's handler may never return, so first set the signal mask that it expects. */
    signals_restore(((ucontext_t *)context)->uc_sigmask.__val[0] | signal_bit(signal));
    cancel_handler(signal, info, context);
}

void checkpoint_request_register(void)
{
    struct raw_action action = signal_action(CHECKPOINT_REQUEST_SIGNAL);
    if (action.handler == on_request_signal)
        return;
    if (action.flags & SA_SIGINFO)
        cancel_handler = action.handler;
    else
        action = (struct raw_action){.flags = SA_SIGINFO | SA_RESTART | ARCH_SA_RESTORER,
                                     .restorer = arch_return_from_signal};
    action.handler = on_request_signal;
    action.mask = UINT64_MAX;
    SYS(SYS_rt_sigaction, CHECKPOINT_REQUEST_SIGNAL, &action, NULL, sizeof action.mask);
}

/* The first call makes libc install its own handler, so the shim's must be installed again. */
EXPORT int pthread_cancel(pthread_t thread)
{
    hook_prepare();
    int error = real.pthread_cancel(thread);
    if (host.output)
        checkpoint_request_register();
    return error;
}

void checkpoint_requests_drain(void)
{
    for (uint64_t waited = 0; waited < SECONDS && control->signal_senders; waited += MILLISECONDS)
        sys_sleep(MILLISECONDS);
    uint64_t set = signal_bit(CHECKPOINT_REQUEST_SIGNAL);
    while (control->asked &&
           SYS(SYS_rt_sigtimedwait, &set, NULL, &(struct timespec){0}, sizeof set) > 0) {
    }
}
