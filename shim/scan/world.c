#include "scan/world.h"

#include <string.h>

#include "base/clock.h"
#include "base/host.h"
#include "base/proc.h"

/* How long to wait for a running thread that has the signal blocked; and for any other thread,
 * which may be waiting for a processor, or be inside a hook or the kernel. */
#define BLOCKED_TIMEOUT (250 * MILLISECONDS)
#define TIMEOUT (3000 * MILLISECONDS)
/* How long to wait for a running thread to enter a system call before signalling it. The shim can
 * resume only a call that the thread was seen in. */
#define RUNNING_TIMEOUT (2 * MILLISECONDS)

enum {
    ASLEEP_ROUNDS = 3,
    SIGNAL_FIRST_CHOICE = 60, /* valgrind and qemu-user cannot deliver the highest few */
    SIGNAL_LAST_CHOICE = 40
};

static struct {
    struct world world;
    size_t capacity;
    struct cache index_by_tid;
    int signal; /* 0 until one is needed, and -1 if the program uses them all */
    uint64_t blocked, start_time;
    unsigned round;
    bool waiting;
} stop;

static bool mask_has(uint64_t mask, int signal)
{
    return mask & signal_bit(signal);
}

/* Prefers an unblocked signal: a blocked one with no handler may be read from a signalfd. */
static int choose_signal(void)
{
    uint64_t pending = 0;
    SYS(SYS_rt_sigpending, &pending, sizeof pending);
    int choice = -1;
    for (int signal = SIGNAL_FIRST_CHOICE; signal >= SIGNAL_LAST_CHOICE; signal--) {
        struct sigaction action;
        if (mask_has(pending, signal) || sigaction(signal, NULL, &action) != 0 ||
            action.sa_handler != SIG_DFL)
            continue;
        if (!mask_has(stop.blocked, signal))
            return signal;
        choice = choice < 0 ? signal : choice;
    }
    return choice;
}

static void install_handler(void)
{
    struct sigaction action = {.sa_sigaction = parking_on_signal,
                               .sa_flags = SA_SIGINFO | SA_RESTART};
    /* sigfillset would leave out SIGNAL_CANCEL, which could end a thread while it is parked. */
    memset(&action.sa_mask, 0xff, sizeof action.sa_mask);
    stop.signal = choose_signal();
    if (stop.signal > 0 && sigaction(stop.signal, &action, NULL) != 0)
        stop.signal = -1;
}

static struct task *task_of(uint32_t tid)
{
    size_t index = cache_get(&stop.index_by_tid, tid);
    struct world *world = &stop.world;
    if (index && index <= world->count && world->tasks[index - 1].tid == tid)
        return &world->tasks[index - 1];
    if (!memory_grow(&world->tasks, &stop.capacity, world->count + 1, sizeof *world->tasks)) {
        world->error = ENOMEM;
        return NULL;
    }
    world->tasks[world->count++] = (struct task){.tid = tid};
    cache_put(&stop.index_by_tid, tid, world->count);
    return &world->tasks[world->count - 1];
}

static bool blocks_signal(const struct task *task, const struct proc_status *status)
{
    if (status->tells_signals || stop.signal < 0)
        return stop.signal < 0 || mask_has(status->blocked, stop.signal);
    return task->signalled && clock_time() - stop.start_time > BLOCKED_TIMEOUT;
}

/* /proc shows the signals that sigwait waits for as unblocked, and sigwait would consume ours. */
static bool may_be_in_sigwait(int tid, const struct proc_status *status, const char *call)
{
    if (*call)
        return waits_parse(call).number == SYS_rt_sigtimedwait;
    /* Without privileges `syscall` cannot be read, and not every kernel fills in `wchan`. The last
     * clue is that a program that uses sigwait blocks the signals in its other threads. */
    char text[64];
    proc_read_task(tid, "wchan", text, sizeof text);
    return strstr(text, "sigtimedwait") ||
           (status->state == 'S' && mask_has(stop.blocked, stop.signal));
}

static void ask_to_park(int tid, void *context)
{
    (void)context;
    struct task *task = task_of(tid);
    if (!task || task->parked)
        return;
    if (!stop.signal)
        install_handler();
    char call[WAIT_TEXT_BYTES];
    proc_read_task(tid, "syscall", call, sizeof call);
    /* Read after `syscall`, since the thread may have just left sigwait. */
    struct proc_status status = proc_status(tid);
    if (!status.state || status.state == 'Z' || status.state == 'X')
        return;
    task->listed_in = stop.round;
    task->unfiltered = !status.filters;
    task->caught = status.caught;

    uint64_t waited = clock_time() - stop.start_time;
    if (blocks_signal(task, &status) || may_be_in_sigwait(tid, &status, call)) {
        task->rounds_asleep = status.state == 'S' ? task->rounds_asleep + 1 : 0;
        stop.waiting |= task->rounds_asleep < ASLEEP_ROUNDS &&
                        (mask_has(status.blocked, SIGNAL_CANCEL) || waited < BLOCKED_TIMEOUT);
        return;
    }
    stop.waiting = true;
    if (mask_has(status.pending, stop.signal))
        return;
    if (*call) /* Read it again, as late as possible. */
        proc_read_task(tid, "syscall", call, sizeof call);
    struct system_call seen = waits_parse(call);
    if (seen.pc ? seen.number == SYS_rt_sigtimedwait : *call && waited < RUNNING_TIMEOUT)
        return;
    /* A call in the shim is from an earlier signal, or a wait resumed after the last checkpoint. */
    task->seen = seen.pc && !span_has(host.shim, seen.pc) ? seen : task->seen;
    task->signalled = true;
    SYS(SYS_tgkill, SYS(SYS_getpid), tid, stop.signal);
}

static void note_parked(struct parked *parked)
{
    struct task *task = task_of(parked->tid);
    if (!task || task->parked)
        return;
    task->parked = parked;
    if (parked->wait && task->signalled) {
        waits_identify(parked->wait, &task->seen);
        parked->wait->unfiltered = task->unfiltered;
        parked->wait->caught = task->caught & ~signal_bit(stop.signal);
    }
}

static struct world living_tasks(void)
{
    POOL_EACH (struct thread, thread, &thread_pool) {
        struct task *task = thread->item.taken && thread->tid ? task_of(thread->tid) : NULL;
        if (task)
            task->thread = thread;
    }
    struct world world = {.tasks = stop.world.tasks, .error = stop.world.error};
    for (size_t i = 0; world.tasks && i < stop.world.count; i++)
        if (world.tasks[i].parked || world.tasks[i].listed_in == stop.round)
            world.tasks[world.count++] = world.tasks[i];
    return world;
}

struct world world_stop(struct parked *self, uint64_t blocked)
{
    stop.world.count = 0;
    stop.world.error = 0;
    stop.signal = 0;
    stop.blocked = blocked;
    stop.start_time = clock_time();
    note_parked(self);
    parking_open();

    /* Repeat until no listed thread is worth waiting for: a running thread can start another. */
    for (long pause = 20000;; pause += pause < 2000000 ? pause : 0) {
        stop.round++;
        stop.waiting = false;
        int error = proc_each_task(ask_to_park, NULL);
        stop.world.error = error ? -error : stop.world.error;
        if (!stop.waiting || clock_time() - stop.start_time > TIMEOUT)
            break;
        sys_sleep(pause);
        parking_each(note_parked);
    }
    parking_each(note_parked);
    return living_tasks();
}

void world_resume_and_unlock(bool process_ends)
{
    /* The signal may still be pending, and its default action is fatal. Ignoring it discards it. */
    if (stop.signal > 0) {
        sigaction(stop.signal, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
        sigaction(stop.signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    }
    stop.signal = 0;
    parking_release_and_unlock(process_ends);
}

void world_reset(void)
{
    stop.index_by_tid.writing = false;
    parking_reset();
    world_resume_and_unlock(false);
}
