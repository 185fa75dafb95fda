#include "attach/tracee.h"

#include <cpuid.h>
#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <stddef.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <ucontext.h>

#include "base/now.h"

#define STOP_TIMEOUT_NS UINT64_C(2000000000)
#define STALL_NS UINT64_C(100000000)
#define CALL_TIMEOUT_NS UINT64_C(20000000000)

/* The results with which the kernel marks an interrupted call, which only a tracer sees. */
enum {
    RESTART_SYS = 512,
    RESTART_NO_HANDLER = 514, /* make the call again, unless a signal handler runs first */
    RESTART_BLOCK = 516,      /* go on by restart_syscall, which a return from a signal cancels */
};

enum {
    SYSCALL_BYTES = 2,
    RED_ZONE_BYTES = 128,
    DIRECTION_FLAG = 1 << 10,
    /* setuid in another thread waits for each thread to handle this, with a lock that dlopen takes.
     */
    SIGNAL_SETXID = 33,
    XSAVE_LEAF = 0xd,
    XSAVE_BYTES_MAX = 16 << 10,
    XSAVE_ALIGNMENT = 64,
    XSAVE_SOFTWARE_OFFSET = 464,
    UC_ALL_STATE = 7, /* the extended state and the stack segment are in the frame */
};

enum stop {
    STOP_NONE, /* it has ended, is stopped by a signal, or did not stop in time */
    STOP_INTERRUPTED,
    STOP_SYSCALL
};

static bool get_registers(pid_t tid, struct user_regs_struct *registers)
{
    return ptrace(PTRACE_GETREGS, tid, 0, registers) == 0;
}

/* A few waits, such as epoll_wait, fail with EINTR after any stop. Others would go on under another
 * number, by which neither we nor the shim could repeat them. The kernel is asked to make both
 * kinds again. Of the exceptions, the first two have done part of their work. */
static void restart_if_interrupted(pid_t tid)
{
    struct user_regs_struct registers;
    if (get_registers(tid, &registers) && (long)registers.orig_rax >= 0 &&
        ((long)registers.rax == -EINTR || (long)registers.rax == -RESTART_BLOCK) &&
        registers.orig_rax != SYS_close && registers.orig_rax != SYS_connect &&
        registers.orig_rax != SYS_restart_syscall)
        ptrace(PTRACE_POKEUSER, tid, offsetof(struct user, regs.rax), (long)-RESTART_NO_HANDLER);
}

/* The stop is left uncollected, since the kernel then still delivers a signal if we are killed. */
static bool await_event(struct tracee *tracee, uint64_t deadline, siginfo_t *event)
{
    pid_t tid = tracee->tid;
    uint64_t start = now_ns();
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    while (waitid(P_PID, tid, event, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL) == 0) {
        if (event->si_pid && event->si_code == CLD_TRAPPED)
            return true;
        if (event->si_pid) /* Its parent hears of its end only once we have. */
            waitpid(tid, NULL, WNOHANG | __WALL);
        if (event->si_pid || now_ns() > deadline)
            break;
        if (now_ns() - start > STALL_NS)
            tracee_release_others(tracee);
        sigtimedwait(&child, NULL, &(struct timespec){.tv_nsec = 10000000});
    }
    return false;
}

/* Passes on the signals that come first, and resumes the thread with `request` after each. */
static enum stop await_stop(struct tracee *tracee, enum __ptrace_request request, uint64_t deadline)
{
    siginfo_t event;
    while ((tracee->is_stopped = await_event(tracee, deadline, &event))) {
        if (event.si_status == (SIGTRAP | 0x80))
            return STOP_SYSCALL;
        restart_if_interrupted(tracee->tid);
        if (event.si_status >> 8)
            return (event.si_status & 0xff) == SIGTRAP ? STOP_INTERRUPTED : STOP_NONE;
        /* Any stop cancels a request for one. */
        if (request == PTRACE_CONT)
            ptrace(PTRACE_INTERRUPT, tracee->tid, 0, 0);
        ptrace(request, tracee->tid, 0, (long)event.si_status);
    }
    return STOP_NONE;
}

static void let_go(struct tracee *tracee)
{
    if (tracee->is_stopped)
        ptrace(PTRACE_DETACH, tracee->tid, 0, 0);
    tracee->is_stopped = false;
}

void tracee_release_others(struct tracee *tracee)
{
    ARRAY_EACH (other, &tracee->others)
        let_go(other);
    array_free(&tracee->others);
}

int tracee_stop(struct tracee *tracee, pid_t tid)
{
    *tracee = (struct tracee){.tid = tid};
    /* Without this option, our death at a system call's stop would send the thread a SIGTRAP. */
    if (ptrace(PTRACE_SEIZE, tid, 0, PTRACE_O_TRACESYSGOOD) || ptrace(PTRACE_INTERRUPT, tid, 0, 0))
        return errno;
    uint64_t deadline = now_ns() + STOP_TIMEOUT_NS;
    if (await_stop(tracee, PTRACE_CONT, deadline) == STOP_INTERRUPTED &&
        get_registers(tid, &tracee->registers))
        return 0;
    let_go(tracee);
    return now_ns() > deadline ? ETIMEDOUT : ESRCH;
}

static bool is_restarting(const struct user_regs_struct *registers)
{
    long code = -(long)registers->rax;
    return (long)registers->orig_rax >= 0 && code >= RESTART_SYS && code <= RESTART_BLOCK;
}

bool tracee_was_waiting(const struct tracee *tracee)
{
    return is_restarting(&tracee->registers) && tracee->registers.orig_rax != SYS_restart_syscall;
}

/* By itself the thread would run a handler and then wait again, where it should get EINTR. So it is
 * brought back to a stop like the first, from which the kernel decides. */
void tracee_release(struct tracee *tracee)
{
    struct user_regs_struct registers = tracee->registers;
    tracee_release_others(tracee);
    if (tracee->is_stopped && tracee->has_called && is_restarting(&registers) &&
        !ptrace(PTRACE_INTERRUPT, tracee->tid, 0, 0) && !ptrace(PTRACE_CONT, tracee->tid, 0, 0) &&
        await_stop(tracee, PTRACE_CONT, now_ns() + STOP_TIMEOUT_NS) == STOP_INTERRUPTED) {
        struct user_regs_struct now;
        if (get_registers(tracee->tid, &now) && now.rsp == registers.rsp)
            ptrace(PTRACE_SETREGS, tracee->tid, 0, &registers);
    }
    let_go(tracee);
}

bool tracee_write(const struct tracee *tracee, uint64_t address, const void *bytes, size_t size)
{
    return process_vm_writev(tracee->tid, &(struct iovec){(void *)bytes, size}, 1,
                             &(struct iovec){(void *)address, size}, 1, 0) == (ssize_t)size;
}

/* Reads the vector registers in the form that a signal frame has, and returns its size, or 0. The
 * kernel ignores a state that is larger than the thread's own, so it ends with the last part in
 * use.
 */
static size_t read_vector_state(pid_t tid, char *state)
{
    struct iovec vector = {state, XSAVE_BYTES_MAX};
    if (ptrace(PTRACE_GETREGSET, tid, NT_X86_XSTATE, &vector) != 0)
        return 0;
    uint64_t parts;
    memcpy(&parts, state + offsetof(struct _xstate, xstate_hdr), sizeof parts);
    uint32_t size = offsetof(struct _xstate, ymmh);
    for (unsigned part = 2, length, offset, unused; part < 64; part++)
        if (parts >> part & 1 &&
            __get_cpuid_count(XSAVE_LEAF, part, &length, &offset, &unused, &unused))
            raise_to(&size, offset + length);
    if (size > vector.iov_len)
        return 0;
    struct _fpx_sw_bytes software = {FP_XSTATE_MAGIC1, size + FP_XSTATE_MAGIC2_SIZE, parts | 3,
                                     .xstate_size = size};
    memcpy(state + XSAVE_SOFTWARE_OFFSET, &software, sizeof software);
    memcpy(state + size, &(uint32_t){FP_XSTATE_MAGIC2}, FP_XSTATE_MAGIC2_SIZE);
    return software.extended_size;
}

static mcontext_t context_to_resume(const struct user_regs_struct *r)
{
    bool repeats = is_restarting(r);
    const uint64_t values[NGREG] = {[REG_R8] = r->r8,
                                    [REG_R9] = r->r9,
                                    [REG_R10] = r->r10,
                                    [REG_R11] = r->r11,
                                    [REG_R12] = r->r12,
                                    [REG_R13] = r->r13,
                                    [REG_R14] = r->r14,
                                    [REG_R15] = r->r15,
                                    [REG_RDI] = r->rdi,
                                    [REG_RSI] = r->rsi,
                                    [REG_RBP] = r->rbp,
                                    [REG_RBX] = r->rbx,
                                    [REG_RDX] = r->rdx,
                                    [REG_RCX] = r->rcx,
                                    [REG_RSP] = r->rsp,
                                    [REG_EFL] = r->eflags,
                                    [REG_RAX] = repeats ? r->orig_rax : r->rax,
                                    [REG_RIP] = r->rip - (repeats ? SYSCALL_BYTES : 0),
                                    [REG_CSGSFS] = r->cs | r->ss << 48};
    mcontext_t context = {0};
    memcpy(context.gregs, values, sizeof values);
    return context;
}

bool tracee_prepare(struct tracee *tracee, uint64_t trampoline, size_t data_size, uint64_t floor)
{
    AUTO_FREE char *state = allocate(XSAVE_BYTES_MAX + FP_XSTATE_MAGIC2_SIZE, 1);
    size_t state_size = read_vector_state(tracee->tid, state);
    /* The kernel skips an invalid signal stack, so the thread keeps its own, which we cannot read.
     */
    struct {
        uint64_t return_address;
        ucontext_t context;
    } frame = {trampoline,
               {UC_ALL_STATE, .uc_stack.ss_flags = SS_ONSTACK | SS_DISABLE,
                .uc_mcontext = context_to_resume(&tracee->registers)}};
    uint64_t state_address =
        (tracee->registers.rsp - RED_ZONE_BYTES - state_size) & -XSAVE_ALIGNMENT;
    frame.context.uc_mcontext.fpregs = (void *)state_address;
    tracee->data = (state_address - data_size) & -16;
    tracee->frame = ((tracee->data - sizeof frame) & -16) - sizeof frame.return_address;
    if (!state_size || tracee->frame - TRACEE_CALL_BYTES < floor)
        return false;
    /* Unlike our writes, this makes the first thread's stack grow. */
    ptrace(PTRACE_PEEKDATA, tracee->tid, tracee->frame, 0);
    return ptrace(PTRACE_GETSIGMASK, tracee->tid, sizeof(uint64_t), &frame.context.uc_sigmask) ==
               0 &&
           tracee_write(tracee, state_address, state, state_size) &&
           tracee_write(tracee, tracee->frame, &frame, sizeof frame);
}

/* Runs the thread to the start of its next system call, and then to the end of that. */
static bool pass_system_call(struct tracee *tracee, uint64_t deadline,
                             struct user_regs_struct registers[2])
{
    for (int i = 0; i < 2; i++) {
        enum stop stop;
        do {
            ptrace(PTRACE_SYSCALL, tracee->tid, 0, 0);
            stop = await_stop(tracee, PTRACE_SYSCALL, deadline);
        } while (stop == STOP_INTERRUPTED);
        if (stop != STOP_SYSCALL || !get_registers(tracee->tid, &registers[i]))
            return false;
    }
    return true;
}

bool tracee_call(struct tracee *tracee, uint64_t function, const uint64_t arguments[3],
                 long *system_result)
{
    struct user_regs_struct call = tracee->registers, seen[2];
    call.rip = function;
    call.rsp = tracee->frame;
    call.rdi = arguments[0];
    call.rsi = arguments[1];
    call.rdx = arguments[2];
    call.rax = 0;
    call.orig_rax = -1;
    call.eflags &= ~DIRECTION_FLAG;
    /* The registers come first: from then on, the frame will restore the mask. */
    uint64_t mask = ~(UINT64_C(1) << (SIGNAL_SETXID - 1)), deadline = now_ns() + CALL_TIMEOUT_NS;
    if (!tracee->is_stopped || ptrace(PTRACE_SETREGS, tracee->tid, 0, &call) != 0)
        return false;
    tracee->has_called = true;
    ptrace(PTRACE_SETSIGMASK, tracee->tid, sizeof mask, &mask);
    while (pass_system_call(tracee, deadline, seen)) {
        if (seen[0].orig_rax == SYS_rt_sigreturn && seen[0].rsp == call.rsp + sizeof call.rip)
            return true;
        *system_result = (long)seen[1].rax;
    }
    let_go(tracee);
    return false;
}
