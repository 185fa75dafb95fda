#include "attach/activity.h"

#include <linux/futex.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>

#include "base/text.h"
#include "base/text_file.h"

/* "NUMBER 0xARGUMENT... 0xSP 0xPC", or else "running", or -1 and the last two. */
struct system_call system_call_read(pid_t pid, pid_t tid)
{
    AUTO_FREE char *path = format_string("/proc/%d/task/%d/syscall", pid, tid);
    AUTO_FREE char *line = find_line(path, "0x");
    char *cursor = line;
    struct system_call call = {.number = line ? strtol(line, &cursor, 10) : -1};
    for (size_t i = 0; call.number >= 0 && i < ARGUMENTS + 2; i++)
        *(i < ARGUMENTS    ? &call.arguments[i]
          : i == ARGUMENTS ? &call.sp
                           : &call.pc) = strtoull(cursor, &cursor, 16);
    return call;
}

static enum activity waits(bool has_timeout)
{
    return has_timeout ? WAITS_A_WHILE : WAITS_FOR_EVER;
}

enum activity activity_of(const struct system_call *call)
{
    const uint64_t *argument = call->arguments;
    switch (call->number) {
    case -1:
        return RUNS;
    case SYS_read:
    case SYS_accept:
    case SYS_accept4:
    case SYS_wait4:
    case SYS_waitid:
    case SYS_pause:
    case SYS_rt_sigsuspend:
    case SYS_select:
    case SYS_pselect6:
    case SYS_ppoll:
        return WAITS_FOR_EVER;
    case SYS_recvfrom:
    case SYS_recvmsg:
        return argument[call->number == SYS_recvfrom ? 3 : 2] & MSG_WAITALL ? TRANSFERS
                                                                            : WAITS_FOR_EVER;
    case SYS_poll:
        return waits((int)argument[2] >= 0);
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
        return waits((int)argument[3] >= 0);
    case SYS_epoll_pwait2:
        return waits(argument[3]);
    case SYS_rt_sigtimedwait:
        return waits(argument[2]);
    case SYS_nanosleep:
        return waits(argument[0] != argument[1]);
    case SYS_clock_nanosleep:
        return waits(!(argument[1] & TIMER_ABSTIME) && argument[2] != argument[3]);
    case SYS_futex:
        return (argument[1] & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET ? WAITS_FOR_EVER
               : (argument[1] & FUTEX_CMD_MASK) == FUTEX_WAIT      ? waits(argument[3])
                                                                   : WAITS_OTHERWISE;
    case SYS_write:
    case SYS_writev:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendmmsg:
    case SYS_sendfile:
    case SYS_splice:
    case SYS_connect:
        return TRANSFERS;
    default:
        return WAITS_OTHERWISE;
    }
}

struct system_call system_call_of(const struct tracee *tracee)
{
    const struct user_regs_struct *r = &tracee->registers;
    return (struct system_call){tracee_was_waiting(tracee) ? (long)r->orig_rax : -1,
                                {r->rdi, r->rsi, r->rdx, r->r10, r->r8, r->r9},
                                r->rsp,
                                r->rip};
}
