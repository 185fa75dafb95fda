#include "scan/waits.h"

#include <linux/futex.h>
#include <linux/io_uring.h>
#include <poll.h>
#include <sys/socket.h>
#include <time.h>

#include "base/clock.h"
#include "base/host.h"
#include "base/text.h"

/* At exit, a thread whose wait was interrupted sleeps here until the process is gone. The sleep is
 * limited, since the thread may hold a stdio lock that exit needs. */
#define EXIT_DELAY SECONDS

enum {
    MASK_BYTES = sizeof(uint64_t)
};

/* "NUMBER 0xARGUMENT... 0xSP 0xPC", or else "running", or -1 and the last two. */
struct system_call waits_parse(const char *text)
{
    struct system_call call = {.number = (long)text_get_number(&text, 10)};
    for (size_t i = 0; i < SYSCALL_ARGUMENTS + 2 && text_skip(&text, " 0x"); i++)
        *(i < SYSCALL_ARGUMENTS    ? &call.arguments[i]
          : i == SYSCALL_ARGUMENTS ? &call.sp
                                   : &call.pc) = text_get_number(&text, 16);
    return call;
}

/* Whether the kernel has arranged to repeat the call, because of SA_RESTART. */
static bool is_restarted(const ucontext_t *context, const struct system_call *call)
{
    return arch_context_pc(context) == call->pc - SYSCALL_BYTES;
}

void waits_identify(struct wait *wait, const struct system_call *seen)
{
    const ucontext_t *context = wait->context;
    if (seen->pc && seen->sp == arch_context_sp(context) &&
        (seen->pc == arch_context_pc(context) || is_restarted(context, seen)) &&
        arch_context_has_arguments(context, seen))
        wait->call = *seen;
}

/* Whether repeating the call with the same arguments keeps its original deadline, if it has one. */
static bool is_repeatable(const struct system_call *call)
{
    const uintptr_t *argument = call->arguments;
    switch (call->number) {
#ifdef SYS_pause
    case SYS_poll:
        return (int)argument[2] < 0;
    case SYS_epoll_wait:
        return (int)argument[3] < 0;
    case SYS_pause:
    case SYS_select:
#endif
    case SYS_rt_sigsuspend:
    case SYS_pselect6:
    case SYS_ppoll:
    case SYS_semop:
    case SYS_msgrcv:
    case SYS_msgsnd:
        return true;
    case SYS_epoll_pwait:
        return (int)argument[3] < 0;
    case SYS_rt_sigtimedwait:
        return !argument[2];
    case SYS_epoll_pwait2:
    case SYS_semtimedop:
        return !argument[3];
    case SYS_io_getevents:
    case SYS_io_pgetevents:
        return !argument[4];
    case SYS_io_uring_enter:
        return !(argument[3] & IORING_ENTER_EXT_ARG);
    case SYS_nanosleep:
        return argument[0] == argument[1];
    case SYS_clock_nanosleep:
        return argument[1] & TIMER_ABSTIME || argument[2] == argument[3];
    case SYS_futex:
        return (argument[1] & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET;
    default:
        return false;
    }
}

static bool was_interrupted(const struct wait *wait)
{
    return arch_context_result(wait->context) == -EINTR &&
           (!wait->call.pc || wait->call.pc == arch_context_pc(wait->context));
}

/* A read or write that is interrupted part of the way returns a short count, not EINTR. */
static bool may_be_short(const struct wait *wait)
{
    return arch_context_result(wait->context) > 0 && arch_context_may_be_short(wait->context);
}

/* Whether a signal is pending for one of the program's handlers that has none of `unless_flags`. */
static bool handler_is_due(const ucontext_t *context, unsigned long unless_flags)
{
    uint64_t pending = 0;
    SYS(SYS_rt_sigpending, &pending, MASK_BYTES);
    for (pending &= ~context->uc_sigmask.__val[0]; pending; pending &= pending - 1) {
        struct raw_action action = signal_action(__builtin_ctzll(pending) + 1);
        uintptr_t handler = (uintptr_t)action.handler;
        if (handler > (uintptr_t)SIG_IGN && !span_has(host.shim, handler) &&
            !(action.flags & unless_flags))
            return true;
    }
    return false;
}

struct mask_argument {
    const void *mask;
    size_t size;
};

/* Turns one of x86's older calls into its successor, which takes a signal mask. */
static void modernize(struct system_call *call)
{
    uintptr_t *argument = call->arguments;
    switch (call->number) {
#ifdef SYS_pause
    case SYS_pause:
        *call = (struct system_call){.number = SYS_ppoll};
        break;
    case SYS_poll:
        *call = (struct system_call){SYS_ppoll, .arguments = {argument[0], argument[1]}};
        break;
    case SYS_select: /* A timeout would be in another unit. */
        call->number = argument[4] ? SYS_select : SYS_pselect6;
        argument[5] = 0;
        break;
    case SYS_epoll_wait:
        call->number = SYS_epoll_pwait;
        argument[4] = 0;
        break;
#endif
    default:
        (void)argument;
    }
}

/* Makes a call unblock signals atomically as it begins to wait. False if it takes no mask. */
static bool add_mask(struct system_call *call, const struct mask_argument *mask)
{
    uintptr_t *argument = call->arguments;
    size_t index = 0;
    switch (call->number) {
    case SYS_rt_sigsuspend:
        return true;
    case SYS_pselect6:
        if (!argument[5] || !((const struct mask_argument *)argument[5])->mask)
            argument[5] = (uintptr_t)mask;
        return true;
    case SYS_ppoll:
        index = 3;
        break;
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
        index = 4;
        break;
    default:
        return false;
    }
    argument[index] = argument[index] ?: (uintptr_t)mask->mask;
    argument[index + 1] = MASK_BYTES;
    return true;
}

/* Whether a signal could end the wait. Faults come only from the thread itself, and libc's signals
 * 32 and 33 end no wait. */
static bool expects_signals(const struct wait *wait)
{
    static const int others[] = {SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGSEGV, SIGSYS, 32, 33};
    uint64_t signals = wait->caught & ~wait->context->uc_sigmask.__val[0];
    for (size_t i = 0; i < COUNT_OF(others); i++)
        signals &= ~signal_bit(others[i]);
    return signals;
}

static bool is_on_signal_stack(const ucontext_t *context)
{
    return (uintptr_t)context - (uintptr_t)context->uc_stack.ss_sp < context->uc_stack.ss_size;
}

/* While finish_transfer runs: whether the shim's signal, and no other, cut it short again. */
static __thread enum {
    NOT_FINISHING,
    FINISHING,
    CUT_AGAIN
} finishing;

/* Completes a short write, sendto or MSG_WAITALL recvfrom, which must move its whole buffer. */
static void finish_transfer(const struct wait *wait)
{
    const struct system_call *call = &wait->call;
    const uintptr_t *argument = call->arguments;
    ucontext_t *context = wait->context;
    if (finishing || call->pc != arch_context_pc(context) || is_on_signal_stack(context) ||
        !(call->number == SYS_write || call->number == SYS_sendto ||
          (call->number == SYS_recvfrom &&
           (argument[3] & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL)))
        return;
    uintptr_t done = arch_context_result(context);
    finishing = handler_is_due(context, 0) ? FINISHING : CUT_AGAIN;
    signals_restore(context->uc_sigmask.__val[0]);
    while (finishing == CUT_AGAIN && done < argument[2]) {
        finishing = FINISHING;
        long more = SYS(call->number, argument[0], argument[1] + done, argument[2] - done,
                        argument[3], argument[4], argument[5]);
        done += more > 0 ? more : 0;
    }
    finishing = NOT_FINISHING;
    arch_context_return(context, call->pc, (long)done);
}

/* Makes a call that waits in place of the program's, and gives the program its result. Returns the
 * next callback instead, if another of the shim's signals has come. */
static wait_callback *wait_instead(const struct wait *wait, const struct system_call *call)
{
    const uintptr_t *argument = call->arguments;
    long result = SYS(call->number, argument[0], argument[1], argument[2], argument[3], argument[4],
                      argument[5]);
    if (span_has(host.shim, result))
        return (wait_callback *)result;
    arch_context_return(wait->context, wait->call.pc, result);
    return NULL;
}

static uint64_t nanoseconds_at(uintptr_t address)
{
    const struct timespec *time = (const struct timespec *)address;
    return (time->tv_sec < INT32_MAX ? time->tv_sec : INT32_MAX) * SECONDS + time->tv_nsec;
}

/* What a call waits for on the descriptor that is its first argument, or 0. */
static short events_of(const struct system_call *call)
{
    switch (call->number) {
    case SYS_read:
    case SYS_readv:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_accept:
    case SYS_accept4:
        return POLLIN;
    case SYS_write:
    case SYS_writev:
    case SYS_sendto:
    case SYS_sendmsg:
        return POLLOUT;
    default:
        return 0;
    }
}

static uint64_t socket_timeout(const struct system_call *call)
{
    struct timeval time = {0};
    SYS(SYS_getsockopt, call->arguments[0], SOL_SOCKET,
        events_of(call) == POLLIN ? SO_RCVTIMEO : SO_SNDTIMEO, &time, &(socklen_t){sizeof time});
    return nanoseconds_at((uintptr_t) & (struct timespec){time.tv_sec, time.tv_usec * 1000});
}

/* The timeout of a poll, a sleep or a socket that is_repeatable refuses, or 0 for any other. */
static uint64_t timeout_of(const struct system_call *call)
{
    const uintptr_t *argument = call->arguments;
    switch (call->number) {
#ifdef SYS_pause
    case SYS_poll:
        return (int)argument[2] * MILLISECONDS;
    case SYS_epoll_wait:
#endif
    case SYS_epoll_pwait:
        return (int)argument[3] * MILLISECONDS;
    case SYS_epoll_pwait2:
        return nanoseconds_at(argument[3]);
    case SYS_nanosleep:
        return nanoseconds_at(argument[0]);
    case SYS_clock_nanosleep:
        return argument[0] <= CLOCK_MONOTONIC ? nanoseconds_at(argument[2]) : 0;
    default:
        return events_of(call) ? socket_timeout(call) : 0;
    }
}

/* A server that is attached to must see no call fail. Nothing tells how much of the timeout had
 * passed, so it starts again, but only once. `attach` has checked that the substitutes are allowed.
 */
static wait_callback *resume_with_timeout(struct wait *wait, uint64_t timeout)
{
    uint64_t now = clock_time();
    wait->deadline = wait->deadline ?: now + timeout;
    uint64_t ns = wait->deadline > now ? wait->deadline - now : 0;
    struct timespec left = {(time_t)(ns / SECONDS), (long)(ns % SECONDS)};
    bool sleeps = wait->call.number == SYS_nanosleep || wait->call.number == SYS_clock_nanosleep;
    struct pollfd socket = {(int)wait->call.arguments[0], events_of(&wait->call), 0};
    struct system_call call = wait->call;
    if (sleeps || socket.events)
        call = (struct system_call){SYS_ppoll, .arguments = {(uintptr_t)&socket, !sleeps}};
    modernize(&call);
    if (call.number == SYS_ppoll || call.number == SYS_epoll_pwait2)
        call.arguments[call.number == SYS_ppoll ? 2 : 3] = (uintptr_t)&left;
    else
        call.arguments[3] = (ns + MILLISECONDS - 1) / MILLISECONDS;
    add_mask(&call, &(struct mask_argument){&wait->context->uc_sigmask, MASK_BYTES});
    wait_callback *next = wait_instead(wait, &call);
    uintptr_t rest = sleeps ? wait->call.arguments[wait->call.number == SYS_nanosleep ? 1 : 3] : 0;
    if (rest && arch_context_result(wait->context) == -EINTR)
        *(struct timespec *)rest = left;
    if (socket.events && arch_context_result(wait->context) == 0)
        arch_context_return(wait->context, wait->call.pc, -EAGAIN);
    else if (socket.events && arch_context_result(wait->context) > 0)
        arch_context_repeat(wait->context, &wait->call);
    return next;
}

/* Resumes the wait. Returns the next callback, if another of the shim's signals has come. */
static wait_callback *resume(struct wait *wait)
{
    ucontext_t *context = wait->context;
    if (wait->process_ends && (was_interrupted(wait) || may_be_short(wait)))
        sys_sleep(EXIT_DELAY);
    if (!wait->call.pc)
        return NULL;
    if (may_be_short(wait)) {
        finish_transfer(wait);
        return NULL;
    }
    if (is_restarted(context, &wait->call) && handler_is_due(context, SA_RESTART)) {
        arch_context_return(context, wait->call.pc, -EINTR);
        return NULL;
    }
    if (!was_interrupted(wait))
        return NULL;
    if (!wait->process_ends && !is_repeatable(&wait->call)) {
        if (!host.attached || wait->call.number == SYS_close ||
            wait->call.number == SYS_restart_syscall)
            return NULL;
        /* Any other is repeated below, with its whole timeout. */
        uint64_t timeout = timeout_of(&wait->call);
        if (timeout && !is_on_signal_stack(context))
            return resume_with_timeout(wait, timeout);
    }

    /* A signal that came between this handler's return and the repeated call would not end the
     * wait. So where that matters and is possible, the call is repeated inside this handler. */
    struct system_call call = wait->call;
    const struct mask_argument mask = {&context->uc_sigmask, MASK_BYTES};
    if (wait->unfiltered)
        modernize(&call);
    if (!is_repeatable(&wait->call) || !expects_signals(wait) || is_on_signal_stack(context) ||
        !add_mask(&call, &mask)) {
        if (!handler_is_due(context, 0))
            arch_context_repeat(context, &wait->call);
        return NULL;
    }
    return wait_instead(wait, &call);
}

/* Only during the call in wait_instead can the shim's code get a signal that it had blocked. */
static bool interrupts_resumed_wait(const ucontext_t *context)
{
    uint64_t unblockable = signal_bit(SIGKILL) | signal_bit(SIGSTOP);
    return span_has(host.shim, arch_context_pc(context)) &&
           !~(context->uc_sigmask.__val[0] | unblockable);
}

void waits_serve(ucontext_t *context, wait_callback *callback)
{
    /* Hand the callback to the outer handler as its call's result, so that handlers do not nest. */
    if (interrupts_resumed_wait(context) && arch_context_result(context) == -EINTR) {
        arch_context_return(context, arch_context_pc(context), (long)callback);
        return;
    }
    for (struct wait wait = {.context = context}; callback; callback = resume(&wait))
        callback(&wait);
    if (finishing && span_has(host.shim, arch_context_pc(context)) &&
        may_be_short(&(struct wait){.context = context}) && !handler_is_due(context, 0))
        finishing = CUT_AGAIN;
}
