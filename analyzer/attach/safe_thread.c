#include "attach/safe_thread.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "attach/activity.h"
#include "attach/seccomp.h"
#include "base/map.h"
#include "base/now.h"
#include "format/hash.h"
#include "record/proc.h"

/* How long to look for a waiting thread before stopping a running one, which may be about to write
 * to a full pipe: the stop would cut that short. */
#define PATIENCE_NS UINT64_C(200000000)

enum {
    PAUSE_US = 500,
    /* start_thread and clone, or __libc_start_main and its helper. */
    ROOT_FRAMES_MAX = 2,
    PAGE_BYTES = 4096,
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

static bool holds_no_lock(struct progress *progress, const struct tracee *tracee)
{
    const struct user_regs_struct *r = &tracee->registers;
    const uint64_t registers[DWARF_REGISTERS] = {r->rax, r->rdx, r->rcx, r->rbx, r->rsi, r->rdi,
                                                 r->rbp, r->rsp, r->r8,  r->r9,  r->r10, r->r11,
                                                 r->r12, r->r13, r->r14, r->r15, r->rip};
    struct system_call call = system_call_of(tracee);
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
    /* A large frame can put sp below all the pages that the stack has so far. */
    const struct target_mapping *stack = NULL;
    ARRAY_EACH (mapping, &target->mappings)
        stack = stack ?: sp < mapping->end ? mapping : NULL;
    if (stack && strcmp(stack->path, "[stack]") == 0)
        return 0;
    if (!stack || sp < stack->start || stack != target_mapping_at(target, descriptor) ||
        descriptor < sp || strcmp(stack->path, "[heap]") == 0)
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
        struct system_call call = system_call_read(progress->target->pid, *tid);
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
        struct system_call call = system_call_read(target->pid, *tid);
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

/* Stops a thread where it waits, or where it holds no lock. One that cannot be is left alone. */
static void hold_thread(struct progress *progress, pid_t tid, struct tracee *chosen,
                        uint64_t deadline)
{
    do {
        struct system_call call = system_call_read(progress->target->pid, tid);
        struct tracee other;
        if (activity_of(&call) == TRANSFERS || tracee_stop(&other, tid) != 0)
            return;
        call = system_call_of(&other);
        if (activity_of(&call) < RUNS || holds_no_lock(progress, &other)) {
            array_push(&chosen->others, other);
            return;
        }
        tracee_release(&other);
        usleep(PAUSE_US);
    } while (now_ns() < deadline);
}

/* A child that is forked in the middle of our dlopen has a library that is half loaded, and dies in
 * its own next dlopen. So in a process that has had children, the other threads stop meanwhile. */
static void hold_others(struct progress *progress, const tid_list *threads, struct tracee *chosen)
{
    uint64_t deadline = now_ns() + PATIENCE_NS;
    if (proc_has_had_children(progress->target->pid))
        ARRAY_EACH (tid, threads)
            if (*tid != chosen->tid)
                hold_thread(progress, *tid, chosen, deadline);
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
    struct system_call call = system_call_of(tracee);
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
    else if (search->loads)
        hold_others(progress, threads, tracee);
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
            struct system_call call = system_call_read(target->pid, threads.items[i]);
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
