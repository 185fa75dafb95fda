#include "hooks/audit.h"

#include <linux/sched.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/glibc.h"
#include "base/lookup.h"
#include "base/proc.h"
#include "hooks/children.h"
#include "hooks/entry.h"
#include "hooks/real.h"
#include "scan/parking.h"

/* How long to wait for other threads to leave their hooks. */
#define TIMEOUT (100 * MILLISECONDS)

static struct mallinfo2 (*glibc_info)(void);
static int (*jemalloc_control)(const char *name, void *old, size_t *old_size, void *value,
                               size_t size);
static int (*tcmalloc_property)(const char *name, size_t *value);
static bool possible;
static _Atomic size_t allowed_bytes;

void audit_prepare(void)
{
    glibc_info = lookup_in(host.libc.start, "mallinfo2").address;
    jemalloc_control = lookup_in(host.allocator.start, "mallctl").address;
    tcmalloc_property =
        lookup_in(host.allocator.start, "MallocExtension_GetNumericProperty").address;
    possible = glibc_info && !host.sample_bytes && !host.malloc_bypassed && !host.cache_is_tuned &&
               real.malloc_usable_size &&
               (host.allocator_is_libc || jemalloc_control || tcmalloc_property);
}

void audit_give_up(void)
{
    possible = false;
}

void audit_allow(size_t bytes)
{
    allowed_bytes += bytes;
}

static bool ask_jemalloc(size_t *bytes)
{
    /* jemalloc's profiler gives each block that it samples whole pages, which spoils the count. */
    bool profiles = false;
    jemalloc_control("opt.prof", &profiles, &(size_t){sizeof profiles}, NULL, 0);
    uint64_t epoch = 1;
    size_t cached, size = sizeof cached;
    if (profiles || jemalloc_control("epoch", NULL, NULL, &epoch, sizeof epoch) ||
        jemalloc_control("stats.allocated", bytes, &size, NULL, 0) ||
        /* 4096 stands for all arenas. */
        jemalloc_control("stats.arenas.4096.tcache_bytes", &cached, &size, NULL, 0))
        return false;
    *bytes -= cached < *bytes ? cached : *bytes;
    return true;
}

/* libc's heap is counted whatever the allocator is, since a plugin can still allocate there. */
static bool ask(struct note *answer, size_t threads)
{
    size_t other = 0;
    if (jemalloc_control
            ? !ask_jemalloc(&other)
            : tcmalloc_property && !tcmalloc_property("generic.current_allocated_bytes", &other))
        return false;
    struct mallinfo2 info = glibc_info();
    size_t glibcs = info.uordblks + info.hblkhd;
    /* The analyzer cannot tell which heap a block is from. So if there are two, the margin for
     * glibc's headers assumes that every chunk has the smallest size. */
    size_t headers = host.allocator_is_libc ? 0 : glibcs / 4;
    *answer = (struct note){NOTE_AUDIT,
                            .numbers = {glibcs + other,
                                        threads * GLIBC_CACHE_BYTES_MAX + headers + allowed_bytes,
                                        host.allocator_is_libc ? sizeof(size_t) : 0}};
    return true;
}

struct activity {
    size_t threads;
    bool in_hook;
    uintptr_t cursors; /* the sum of the lanes' cursors, which changes with each record */
};

static struct activity other_threads(void)
{
    struct activity activity = {.threads = 1};
    POOL_EACH (struct thread, thread, &thread_pool) {
        if (!thread->item.taken || thread == current_thread)
            continue;
        const struct lane *lane = __atomic_load_n(&thread->lane, __ATOMIC_RELAXED);
        activity.threads++;
        activity.in_hook |= thread->state == THREAD_INSIDE || thread->forking;
        activity.cursors += lane ? (uintptr_t)__atomic_load_n(&lane->cursor, __ATOMIC_RELAXED) : 0;
    }
    return activity;
}

static void end_copy(int signal)
{
    SYS(SYS_exit_group, signal);
}

/* Runs in the forked copy, which must have no visible effect, even if the allocator crashes. */
static void ask_and_end(struct note *answer, size_t threads)
{
    static const int faults[] = {SIGABRT, SIGSEGV, SIGBUS};
    uint64_t mask = UINT64_MAX;
    tracing.state = TRACING_OFF;
    SYS(SYS_close, STDERR_FILENO);
    SYS(SYS_prlimit64, 0, RLIMIT_CPU, (&(struct rlimit){2, 2}), NULL); /* in case nobody kills it */
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        sigaction(faults[i], &(struct sigaction){.sa_handler = end_copy}, NULL);
        mask &= ~signal_bit(faults[i]);
    }
    signals_restore(mask);
    end_copy(!ask(answer, threads));
}

/* The copy sends no SIGCHLD, and neither the program's waits nor a debugger see it. */
static bool ask_a_copy(struct note *answer, size_t threads, uint64_t deadline)
{
    long shared = SYS(SYS_mmap, NULL, sizeof *answer, PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared < 0)
        return false;
    long copy = SYS(SYS_clone, CLONE_UNTRACED), result = 0;
    if (!copy)
        ask_and_end((struct note *)shared, threads);
    int status = -1;
    struct rusage usage = {0};
    while (copy > 0 && !(result = SYS(SYS_wait4, copy, &status, __WCLONE | WNOHANG, &usage)) &&
           clock_time() < deadline)
        SYS(SYS_sched_yield);
    if (copy > 0 && !result && SYS(SYS_tgkill, copy, copy, SIGKILL) == 0)
        SYS(SYS_wait4, copy, &status, __WCLONE, &usage);
    *answer = *(const struct note *)shared;
    answer->numbers[3] = usage.ru_minflt;
    children_discount(usage.ru_minflt);
    SYS(SYS_munmap, shared, sizeof *answer);
    return status == 0;
}

static void audit_while_held(struct lane *lane)
{
    struct activity before = other_threads();
    uint64_t start = clock_time();
    for (; before.in_hook; before = other_threads()) {
        if (clock_time() - start > TIMEOUT)
            return;
        SYS(SYS_sched_yield);
    }
    struct note answer;
    if (!ask_a_copy(&answer, before.threads, start + TIMEOUT + SECONDS))
        return;
    /* A thread may have seen TRACING_ON, and only later have marked itself as inside a hook. */
    struct activity after = other_threads();
    if (!after.in_hook && after.cursors == before.cursors)
        lane_note(lane, &answer);
}

/* Most processes of a script or a build never map enough memory to exceed the audit's margin. */
static bool is_too_small(const struct proc_status *status)
{
    size_t own = host.shim.end - host.shim.start + memory_used();
    return status->peak_size && status->data_size + (status->peak_size - status->size) <
                                    own + GLIBC_CACHE_BYTES_MAX * 3 / 4;
}

void audit_heap(void)
{
    if (!possible || current_thread->state == THREAD_INSIDE || current_thread->forking)
        return;
    uint64_t mask = signals_block();
    WITH_LANE (lane) {
        struct proc_status status = proc_status(0);
        if (status.filters <= host.recorders_filters && !is_too_small(&status) &&
            parking_hold_hooks(TRACING_ON)) {
            audit_while_held(lane);
            parking_release_hooks();
        }
    }
    signals_restore(mask);
}
