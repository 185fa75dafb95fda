#include "attach/seccomp.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/proc.h"

enum need {
    MAY_FAIL, /* an error costs only a detail, or a checkpoint */
    MUST_WORK,
    FOR_MEMFD,
};

#define CALL(name, need) \
    { \
#name, SYS_##name, need \
    }

/* Every call of the loader's, the allocator's and the shim's in an attached process. */
/* clang-format off */
static const struct call {
    const char *name;
    uint32_t number;
    enum need need;
} calls[] = {
    CALL(rt_sigreturn, MUST_WORK), CALL(rt_sigprocmask, MUST_WORK), CALL(rt_sigaction, MUST_WORK),
    CALL(openat, MUST_WORK), CALL(read, MUST_WORK), CALL(close, MUST_WORK),
    CALL(mmap, MUST_WORK), CALL(mprotect, MUST_WORK), CALL(munmap, MUST_WORK),
    CALL(socket, MUST_WORK), CALL(connect, MUST_WORK), CALL(bind, MUST_WORK),
    CALL(sendto, MUST_WORK), CALL(recvmsg, MUST_WORK), CALL(ppoll, MUST_WORK),
    CALL(flock, MUST_WORK), CALL(fallocate, MUST_WORK), CALL(getrandom, MUST_WORK),
    CALL(futex, MUST_WORK), CALL(nanosleep, MUST_WORK), CALL(madvise, MUST_WORK),
    CALL(epoll_pwait, MUST_WORK), CALL(getpid, MUST_WORK),
    CALL(gettid, MUST_WORK), CALL(memfd_create, FOR_MEMFD),
    CALL(fstat, MAY_FAIL), CALL(newfstatat, MAY_FAIL), CALL(pread64, MAY_FAIL),
    CALL(pwrite64, MAY_FAIL), CALL(brk, MAY_FAIL), CALL(getppid, MAY_FAIL),
    CALL(prlimit64, MAY_FAIL), CALL(clock_gettime, MAY_FAIL), CALL(sched_yield, MAY_FAIL),
    CALL(getdents64, MAY_FAIL), CALL(ioctl, MAY_FAIL), CALL(process_vm_readv, MAY_FAIL),
    CALL(tgkill, MAY_FAIL), CALL(rt_tgsigqueueinfo, MAY_FAIL), CALL(rt_sigpending, MAY_FAIL),
    CALL(rt_sigtimedwait, MAY_FAIL), CALL(getsockopt, MAY_FAIL), CALL(geteuid, MAY_FAIL),
};
/* clang-format on */

/* A filter's accumulator at one instruction. Its other register and its memory count as unknown. */
struct accumulator {
    bool reached, known;
    uint32_t value;
};

struct outcomes {
    bool works, kills;
};

static void flow(struct accumulator *to, struct accumulator from)
{
    from.known &= !to->reached || (to->known && to->value == from.value);
    *to = from;
}

/* A call's arguments are unknown, but for the family of the shim's socket. */
static struct accumulator load(const struct call *call, uint32_t offset)
{
    if (offset == offsetof(struct seccomp_data, nr))
        return (struct accumulator){true, true, call->number};
    if (offset == offsetof(struct seccomp_data, arch))
        return (struct accumulator){true, true, AUDIT_ARCH_X86_64};
    uint32_t in_family = offset - offsetof(struct seccomp_data, args);
    return (struct accumulator){true, call->number == SYS_socket && in_family < sizeof(uint64_t),
                                in_family ? 0 : AF_UNIX};
}

static bool jumps(const struct sock_filter *step, uint32_t value)
{
    switch (BPF_OP(step->code)) {
    case BPF_JEQ:
        return value == step->k;
    case BPF_JGT:
        return value > step->k;
    case BPF_JGE:
        return value >= step->k;
    default:
        return value & step->k;
    }
}

static void add_outcome(struct outcomes *outcomes, const struct sock_filter *step)
{
    uint32_t action = BPF_RVAL(step->code) == BPF_K ? step->k & SECCOMP_RET_ACTION_FULL : 0;
    if (action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG ||
        action == SECCOMP_RET_USER_NOTIF)
        outcomes->works = true;
    else if (action != SECCOMP_RET_ERRNO && action != SECCOMP_RET_TRACE)
        outcomes->kills = true;
}

/* All that a filter may do with a call. The kernel has checked that it jumps only forwards, and
 * within itself, so one pass follows every path. */
static struct outcomes run_filter(const struct sock_filter *steps, size_t count,
                                  const struct call *call)
{
    AUTO_FREE struct accumulator *at = allocate(count + 1, sizeof *at);
    struct outcomes outcomes = {0};
    at[0].reached = true;
    for (size_t i = 0; i < count; i++) {
        const struct sock_filter *step = &steps[i];
        struct accumulator now = at[i], *next = &at[i + 1];
        if (!now.reached)
            continue;
        if (BPF_CLASS(step->code) == BPF_RET) {
            add_outcome(&outcomes, step);
        } else if (step->code == (BPF_JMP | BPF_JA)) {
            flow(next + step->k, now);
        } else if (BPF_CLASS(step->code) == BPF_JMP) {
            bool is_open = !now.known || BPF_SRC(step->code) == BPF_X;
            if (is_open || jumps(step, now.value))
                flow(next + step->jt, now);
            if (is_open || !jumps(step, now.value))
                flow(next + step->jf, now);
        } else if (step->code == (BPF_LD | BPF_W | BPF_ABS)) {
            flow(next, load(call, step->k));
        } else {
            bool masks = step->code == (BPF_ALU | BPF_AND | BPF_K);
            flow(next, (struct accumulator){true, masks && now.known, now.value & step->k});
        }
    }
    return outcomes;
}

static uint64_t count_filters(pid_t pid, pid_t tid)
{
    return proc_status_number(pid, tid, "Seccomp_filters", 10)
               ?: proc_status_number(pid, tid, "Seccomp", 10) ? UINT64_MAX
                                                              : 0;
}

bool seccomp_restricts(const struct target *target, pid_t tid)
{
    uint64_t count = count_filters(target->pid, tid);
    return count && (count == UINT64_MAX || count != count_filters(getpid(), getpid()) ||
                     !proc_shares_namespace(tid, "mnt"));
}

static int check_filter(const struct target *target, const struct sock_filter *steps, size_t count,
                        bool loads_from_memory, struct error *error)
{
    for (const struct call *call = calls; call < calls + COUNT_OF(calls); call++) {
        struct outcomes outcomes = run_filter(steps, count, call);
        if ((call->need != FOR_MEMFD || loads_from_memory) &&
            (outcomes.kills || (!outcomes.works && call->need != MAY_FAIL)))
            return target_refuse(
                target, error,
                "its sandbox %s the system call %s, which tracing needs: allow that "
                "in its seccomp filter, as with systemd's %s",
                outcomes.kills ? "may kill it for" : "forbids", call->name,
                call->number == SYS_socket ? "SystemCallFilter= and RestrictAddressFamilies=AF_UNIX"
                                           : "SystemCallFilter=");
    }
    return 0;
}

int seccomp_check(const struct target *target, pid_t tid, bool loads_from_memory,
                  struct error *error)
{
    AUTO_FREE struct sock_filter *steps = allocate(BPF_MAXINSNS, sizeof *steps);
    long count, index = 0;
    while ((count = ptrace(PTRACE_SECCOMP_GET_FILTER, tid, index++, steps)) > 0)
        if (check_filter(target, steps, count, loads_from_memory, error) < 0)
            return -1;
    if (errno == ENOENT)
        return 0;
    return errno == EACCES
               ? target_refuse(
                     target, error,
                     "its sandbox has a seccomp filter, which only root can read to see "
                     "that tracing is safe: run heapsake with sudo, outside any container")
               : target_refuse(
                     target, error,
                     "its sandbox has a seccomp filter that this kernel does not show, so "
                     "tracing may not be safe: start it under `heapsake record`");
}
