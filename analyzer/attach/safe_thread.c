#include "attach/safe_thread.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "attach/seccomp.h"
#include "base/map.h"
#include "base/now.h"
#include "base/text.h"
#include "base/text_file.h"
#include "format/hash.h"
#include "record/proc.h"

/* How long to look for a waiting thread before stopping a running one, which may be about to write
 * to a full pipe: the stop would cut that short. */
#define PATIENCE_NS UINT64_C(200000000)

enum {
    PAUSE_US = 500,
    ARGUMENTS = 6,
    /* start_thread and clone, or __libc_start_main and its helper. */
    ROOT_FRAMES_MAX = 2,
    PAGE_BYTES = 4096,
};

/* What a thread is doing, from the best for us to the worst. */
enum activity {
    WAITS_FOR_EVER, /* or until a time that repeating the call does not change */
    WAITS_A_WHILE,
    RUNS,
    WAITS_OTHERWISE, /* it can be stopped, but not used */
    TRANSFERS,       /* a stop would cut its read or write short */
};

struct system_call {
    long number; /* -1 for none */
    uint64_t arguments[ARGUMENTS], sp, pc;
};

/* What the search has found out so far. */
struct progress {
    const struct thread_search *search;
    const struct target *target;
    uint64_t trampoline;
    struct map rejected; /* waits that were looked at, since each stop restarts their timeouts */
    struct map checked;  /* threads whose filters allow tracing */
    role_list roles;
    const char *obstacle; /* the last one, in words */
};

/* "NUMBER 0xARGUMENT... 0xSP 0xPC", or else "running", or -1 and the last two. */
static struct system_call read_call(pid_t pid, pid_t tid)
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

static enum activity activity_of(const struct system_call *call)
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

static size_t skip_frames(const role_list *roles, size_t index, enum module_role role)
{
    while (index < roles->count && roles->items[index] == role)
        index++;
    return index;
}

/* A safe stack has libc only at its two ends: where it waits, perhaps by way of a hook, and where
 * it began. Anywhere else, libc has called back into the program, or a signal handler is running.
 */
static bool has_safe_frames(const role_list *roles, const struct system_call *call)
{
    size_t index = call->number < 0 ? 0 : skip_frames(roles, 0, ROLE_LIBC);
    /* libc waits so for its own locks. A program that does has only syscall() above it. */
    if (call->number == SYS_futex && (call->arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAIT &&
        index > 1)
        return false;
    size_t first_own = index = index ? skip_frames(roles, index, ROLE_SHIM) : 0;
    while (index < roles->count && roles->items[index] <= ROLE_PROGRAM)
        index++;
    size_t end = skip_frames(roles, index, ROLE_LIBC);
    return index > first_own && end > index && end - index <= ROOT_FRAMES_MAX &&
           (end == roles->count || (end + 1 == roles->count && roles->items[end] <= ROLE_PROGRAM));
}

static struct system_call call_of(const struct tracee *tracee)
{
    const struct user_regs_struct *r = &tracee->registers;
    return (struct system_call){tracee_was_waiting(tracee) ? (long)r->orig_rax : -1,
                                {r->rdi, r->rsi, r->rdx, r->r10, r->r8, r->r9},
                                r->rsp,
                                r->rip};
}

static bool holds_no_lock(struct progress *progress, const struct tracee *tracee)
{
    const struct user_regs_struct *r = &tracee->registers;
    const uint64_t registers[DWARF_REGISTERS] = {r->rax, r->rdx, r->rcx, r->rbx, r->rsi, r->rdi,
                                                 r->rbp, r->rsp, r->r8,  r->r9,  r->r10, r->r11,
                                                 r->r12, r->r13, r->r14, r->r15, r->rip};
    struct system_call call = call_of(tracee);
    if (activity_of(&call) > RUNS || r->orig_rax == SYS_restart_syscall)
        return false;
    bool is_whole = target_code_unwind(progress->search->code, registers, true, &progress->roles);
    /* After a checkpoint the shim goes on with the program's wait in a signal handler. It knows
     * whether that is so, or whether the thread is in a hook. */
    if (!progress->search->loads && progress->roles.count &&
        progress->roles.items[0] == ROLE_SHIM && call.number >= 0 && call.number != SYS_futex &&
        call.number != SYS_nanosleep)
        return true;
    return is_whole && has_safe_frames(&progress->roles, &call);
}

/* The lowest address that its calls may use, or UINT64_MAX if it is not on its own stack, as in a
 * coroutine. The first thread's stack grows by itself, and another's has its descriptor on top. */
static uint64_t stack_floor(const struct target *target, const struct tracee *tracee)
{
    uint64_t sp = tracee->registers.rsp, descriptor = tracee->registers.fs_base;
    const struct target_mapping *stack = target_mapping_at(target, sp);
    if (stack && strcmp(stack->path, "[stack]") == 0)
        return 0;
    if (!stack || stack != target_mapping_at(target, descriptor) || descriptor < sp ||
        strcmp(stack->path, "[heap]") == 0)
        return UINT64_MAX;
    /* From glibc 2.42, a guard page is in the same mapping as the stack. */
    uint64_t floor = sp & -PAGE_BYTES;
    while (floor > stack->start && sp - floor < 3 * (uint64_t)TRACEE_CALL_BYTES &&
           target_read(target, floor - 1, &(char){0}, 1))
        floor -= PAGE_BYTES;
    return floor;
}

/* A constructor that dlopen is running may be waiting for a lock that our thread holds. */
static bool is_loading(struct progress *progress, const tid_list *threads)
{
    ARRAY_EACH (tid, threads) {
        struct system_call call = read_call(progress->target->pid, *tid);
        const uint64_t registers[DWARF_REGISTERS] = {[DWARF_SP] = call.sp, [DWARF_PC] = call.pc};
        if (call.number < 0)
            continue;
        target_code_unwind(progress->search->code, registers, false, &progress->roles);
        ARRAY_EACH (role, &progress->roles)
            if (*role == ROLE_LOADER)
                return true;
    }
    return false;
}

/* Returns 1 if it has stopped, 0 if it has ended, or a refusal. */
static int stop_thread(const struct target *target, pid_t tid, struct tracee *tracee,
                       struct error *error)
{
    int cause = tracee_stop(tracee, tid);
    if (cause == ETIMEDOUT)
        return target_refuse(target, error,
                             "its thread %d does not stop: it is frozen, or stuck in the kernel",
                             tid);
    AUTO_FREE char *state = cause == EPERM ? proc_status_text(target->pid, tid, "State") : NULL;
    return state && !strchr("ZX", *state) ? target_explain_denial(target, error) : !cause;
}

/* Returns 1 if every thread's filters allow tracing, 0 to try again later, or a refusal. */
static int check_filters(struct progress *progress, const tid_list *threads,
                         const struct tracee *chosen, struct error *error)
{
    const struct target *target = progress->target;
    ARRAY_EACH (tid, threads) {
        bool is_chosen = *tid == chosen->tid;
        if ((!is_chosen && map_get(&progress->checked, *tid)) || !seccomp_restricts(target, *tid))
            continue;
        struct system_call call = read_call(target->pid, *tid);
        if (!is_chosen && activity_of(&call) == TRANSFERS)
            return 0;
        struct tracee other = {0};
        int result = is_chosen ? 1 : stop_thread(target, *tid, &other, error);
        if (result > 0)
            result = seccomp_check(target, *tid, is_chosen && progress->search->loads_from_memory,
                                   error);
        tracee_release(&other);
        if (result < 0)
            return result;
        *map_slot(&progress->checked, *tid) = true;
    }
    return 1;
}

/* Returns 1 if the thread is ready, 0 if it will not do, or a refusal. */
static int try_thread(struct progress *progress, const tid_list *threads, pid_t tid,
                      struct tracee *tracee, struct error *error)
{
    const struct thread_search *search = progress->search;
    AUTO_FREE char *features = proc_status_text(progress->target->pid, tid, "x86_Thread_features");
    if (features && strstr(features, "shstk"))
        return target_refuse(progress->target, error,
                             "its shadow stack forbids a call that the program did not make: start "
                             "it under `heapsake record`");
    int result = stop_thread(progress->target, tid, tracee, error);
    if (result <= 0)
        return result;
    struct system_call call = call_of(tracee);
    bool is_safe = holds_no_lock(progress, tracee);
    if (!is_safe || !tracee_prepare(tracee, progress->trampoline, search->data_size,
                                    stack_floor(progress->target, tracee))) {
        progress->obstacle =
            is_safe ? "those that are safe have too little stack" : progress->obstacle;
        if (call.number >= 0)
            *map_slot(&progress->rejected, hash_bytes(tid, &call, sizeof call)) = true;
        result = 0;
    } else if (search->checks_filters &&
               !(result = check_filters(progress, threads, tracee, error))) {
        progress->obstacle = "one is blocked in a write, so its seccomp filter cannot be read";
    }
    if (result <= 0)
        tracee_release(tracee);
    return result;
}

static int try_all(struct progress *progress, struct tracee *tracee, struct error *error)
{
    const struct target *target = progress->target;
    CLEANUP(tid_list_free) tid_list threads = proc_threads(target->pid);
    if (!threads.count)
        return target_refuse(target, error, "it has ended");
    if (progress->search->loads && is_loading(progress, &threads)) {
        progress->obstacle = "one is waiting inside the dynamic loader";
        return 0;
    }
    bool is_patient = now_ns() - progress->search->start_ns < PATIENCE_NS;
    int result = 0;
    for (enum activity worst = WAITS_FOR_EVER; worst <= (is_patient ? WAITS_A_WHILE : RUNS);
         worst++)
        for (size_t i = 0; i < threads.count && !result; i++) {
            struct system_call call = read_call(target->pid, threads.items[i]);
            if (activity_of(&call) == worst &&
                !map_get(&progress->rejected, hash_bytes(threads.items[i], &call, sizeof call)))
                result = try_thread(progress, &threads, threads.items[i], tracee, error);
        }
    return result;
}

/* Debuggers and unwinders know it by these instructions: mov $15, %rax; syscall. */
static uint64_t find_trampoline(const struct target_code *code)
{
    static const char bytes[] = "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05";
    const struct target_module *libc = target_code_module(code, ROLE_LIBC);
    ARRAY_EACH (mapping, &code->target->mappings) {
        if (!libc || !mapping->executable || mapping->start < libc->start ||
            mapping->end > libc->end)
            continue;
        size_t size = mapping->end - mapping->start;
        AUTO_FREE char *text = allocate(size, 1);
        target_read(code->target, mapping->start, text, size);
        const char *found = memmem(text, size, bytes, sizeof bytes - 1);
        if (found)
            return mapping->start + (found - text);
    }
    return 0;
}

int safe_thread_find(const struct thread_search *search, struct tracee *tracee, struct error *error)
{
    struct progress progress = {
        search, search->code->target, find_trampoline(search->code),
        .obstacle = "each was inside libc, the loader or the allocator, in a "
                    "signal handler or a coroutine, or in code with no unwind tables"};
    if (!progress.trampoline)
        return target_refuse(
            progress.target, error,
            "its libc has no signal trampoline that heapsake knows: start it under "
            "`heapsake record`");
    int result;
    while (!(result = try_all(&progress, tracee, error)) &&
           now_ns() - search->start_ns < SAFE_THREAD_TIMEOUT_NS)
        usleep(PAUSE_US);
    map_free(&progress.rejected);
    map_free(&progress.checked);
    array_free(&progress.roles);
    if (!result)
        return target_refuse(
            progress.target, error,
            "no thread was at a safe point within 5 s (%s): try again, or start it "
            "under `heapsake record`",
            progress.obstacle);
    return MIN(result, 0);
}
