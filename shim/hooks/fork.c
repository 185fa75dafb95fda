/* Hooks fork. The parent writes a note before and after the fork, and the child starts an image of
 * its own that refers to the first note's stamp. */
#include "hooks/api.h"
#include "hooks/children.h"
#include "hooks/entry.h"
#include "hooks/exit.h"
#include "hooks/real.h"
#include "hooks/startup.h"
#include "scan/zero.h"
#include "writer/jit_frames.h"

enum {
    HOLD_ROUNDS = 100
};

/* A pool may end a worker that has not run yet. So the signals that do that wait until the child
 * has begun its image: one with no image could have done anything. These are the ones that are
 * waiting. */
static __thread uint64_t held_signals;

static void hold_signals(void)
{
    uint64_t wanted = signal_bit(SIGHUP) | signal_bit(SIGINT) | signal_bit(SIGTERM), old = wanted;
    SYS(SYS_rt_sigprocmask, SIG_BLOCK, &wanted, &old, sizeof wanted);
    held_signals |= wanted & ~old;
}

static void release_signals(void)
{
    uint64_t held = held_signals;
    held_signals = 0;
    SYS(SYS_rt_sigprocmask, SIG_UNBLOCK, &held, NULL, sizeof held);
}

/* In a process that can be attached to. */
static _Atomic int forks_under_way;
static _Atomic bool forks_are_held;

bool forks_hold(void)
{
    forks_are_held = true;
    for (int round = 0; forks_under_way && round < HOLD_ROUNDS; round++)
        sys_sleep(MILLISECONDS);
    /* A fork that finds them held counts for a moment too, so this may fail for no good reason. */
    bool is_quiet = !forks_under_way;
    forks_are_held = is_quiet;
    return is_quiet;
}

void forks_release(void)
{
    forks_are_held = false;
}

static void await_release(void)
{
    for (forks_under_way++; forks_are_held; forks_under_way++) {
        forks_under_way--;
        sys_sleep(MILLISECONDS);
    }
}

static void before_fork(void)
{
    if (host.attached)
        await_release();
    WITH_LANE (lane) {
        lane->thread->forking = true;
        if (host.attached) /* Its children are not traced. */
            break;
        jit_frames_before_fork();
        children_expect();
        lanes_fork_begin();
        NOTE(lane, .type = NOTE_FORK_BEGIN);
        lane->thread->fork_stamp = lane->state.stamp;
        hold_signals();
    }
}

static void after_fork_in_parent(void)
{
    if (host.attached) {
        current_thread->forking = false;
        forks_under_way--;
        return;
    }
    WITH_LANE (lane) {
        struct thread *thread = lane->thread;
        NOTE(lane, NOTE_FORK_END, .numbers = {thread->fork_stamp});
        lanes_fork_end();
        thread->forking = false;
        if (thread->daemonizing)
            exit_mark(lane, ENDING_EXIT);
    }
    release_signals();
}

static void checkpoint_at_fork(const void *unused, const struct registers *caller, void *stack)
{
    (void)unused;
    api_checkpoint((struct checkpoint_options){"fork", .cause = CAUSE_FORK}, caller, stack);
}

static void after_fork_in_child(void)
{
    forks_under_way = 0;
    forks_release();
    if (!image_is_own()) /* An emulator may ignore MADV_WIPEONFORK. */
        tracing.state = TRACING_UNSTARTED;
    startup_begin_image();
    release_signals();
    /* Find the blocks that only the parent's other threads held: they are not the child's leaks. */
    if (scanning && threads_left_behind && tracing.state == TRACING_ON)
        arch_call_on_fresh_stack(NULL, checkpoint_at_fork);
}

/* These handlers also see the forks that libc makes internally, in daemon and forkpty. */
void fork_hooks_register(void)
{
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

static pid_t note_result(pid_t child)
{
    if (child != 0) {
        WITH_LANE (lane)
            NOTE(lane, NOTE_FORK_RESULT,
                 .numbers = {lane->thread->fork_stamp, child > 0 ? child : 0});
    }
    return child;
}

EXPORT pid_t fork(void)
{
    hook_prepare();
    return note_result(real.fork());
}

EXPORT pid_t _Fork(void)
{
    before_fork();
    pid_t child = real._Fork();
    if (child == 0)
        after_fork_in_child();
    else
        after_fork_in_parent();
    return note_result(child);
}

/* daemon ends the parent with libc's internal _exit, which no hook sees. */
EXPORT int daemon(int keep_folder, int keep_descriptors)
{
    exit_examine(BY_DAEMON, 0);
    WITH_LANE (lane)
        lane->thread->daemonizing = true;
    int result = real.daemon(keep_folder, keep_descriptors);
    WITH_LANE (lane) {
        if (lane->thread->daemonizing) { /* Still the parent: the fork failed. */
            lane->thread->daemonizing = false;
            control->ending = ENDING_NONE;
            NOTE(lane, NOTE_FORK_RESULT, .numbers = {lane->thread->fork_stamp});
        }
    }
    return result;
}
