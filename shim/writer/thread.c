#include "writer/thread.h"

#include <limits.h>
#include <linux/prctl.h>
#include <string.h>

#include "base/glibc.h"
#include "base/host.h"
#include "base/proc.h"

static struct thread not_started = {.state = THREAD_NEW}, ended = {.state = THREAD_ENDED};
static pthread_key_t exit_key;

__thread struct thread *current_thread = &not_started;
struct pool thread_pool;
bool threads_were_started, threads_left_behind;

struct thread *thread_new(void)
{
    struct thread *thread = pool_take(&thread_pool, sizeof *thread);
    if (!thread) {
        image_lose(ENOMEM);
        return NULL;
    }
    /* An assignment could zero `item` for a moment, while other threads search the pool. */
    const struct thread fresh = {.outer_owners = thread->outer_owners,
                                 .owner_capacity = thread->owner_capacity};
    size_t skipped = sizeof fresh.item;
    memcpy((char *)thread + skipped, (const char *)&fresh + skipped, sizeof fresh - skipped);
    return thread;
}

void thread_release(struct thread *thread)
{
    if (thread->lane)
        lane_release(thread->lane);
    thread->tid = 0;
    thread->argument = NULL;
    pool_release(&thread_pool, &thread->item);
}

struct lane *thread_enter_first(struct thread *thread)
{
    struct thread *before = current_thread;
    bool expected = thread;
    thread = thread ? thread : thread_new();
    if (!thread)
        return NULL;
    thread->state = THREAD_INSIDE;
    atomic_signal_fence(memory_order_seq_cst);
    if (tracing.state == TRACING_OFF) {
        thread_release(thread);
        return NULL;
    }
    thread->transient = before == &ended;
    thread->errno_location = &errno;
    thread->handle = pthread_self();
    thread->pointer = arch_thread_pointer();
    thread->tid = SYS(SYS_gettid);
    host_notice_thread(thread->tid, thread->pointer);
    /* libc started it, as for a timer, or it is older than an attach. */
    if (thread->pointer != host.first_thread && !expected)
        threads_were_started = thread->libc_stack = true;
    thread->lane = lane_take(thread);
    if (!thread->lane || (before != &not_started && before != &ended) ||
        !__atomic_compare_exchange_n(&current_thread, &before, thread, false, __ATOMIC_RELAXED,
                                     __ATOMIC_RELAXED)) {
        thread_release(thread);
        return NULL;
    }
    thread->lane->borrowed = thread->transient;
    if (!thread->transient) {
        pthread_setspecific(exit_key, thread);
        NOTE(thread->lane, NOTE_THREAD_START, .numbers = {thread->tid});
    }
    return thread->lane;
}

void thread_leave_last(struct thread *thread)
{
    current_thread = &ended;
    atomic_signal_fence(memory_order_seq_cst);
    thread_release(thread);
}

/* `result` points to the thread's return value, or is null. */
static void remember_stack(const struct thread *thread, const uintptr_t *result)
{
    struct thread_stack *stack = thread_stack_of(thread->handle);
    if (!stack)
        return;
    stack->result = result ? *result : 0;
    stack->bottom = thread->stack_bottom;
    stack->of_libc = thread->libc_stack;
    stack->reused = false;
    stack->unjoined += thread->pointer == host.first_thread; /* No hook counted the first one. */
    stack->pointer = thread->pointer;
}

static _Atomic bool expects_filter;

void threads_expect_filter(void)
{
    expects_filter = true;
}

/* A seccomp filter that `record` does not have too might kill for it. After an attach, the shim may
 * not see a new one coming. */
static bool may_use_prctl(void)
{
    static _Atomic bool asked;
    if (!asked) {
        if (host.attached || proc_status(0).filters > host.recorders_filters)
            expects_filter = true;
        asked = true;
    }
    return !expects_filter;
}

/* Looking a new thread up in /proc takes longer than creating it. */
static void note_end(const struct thread *thread)
{
    char name[16] = "";
    if (may_use_prctl() && SYS(SYS_prctl, PR_GET_NAME, name) == 0)
        NOTE(thread->lane, NOTE_THREAD_END, .numbers = {thread->tid}, .bytes = name,
             .size = strnlen(name, sizeof name));
    else
        thread_note_name(thread->lane, NOTE_THREAD_END, (int)thread->tid, 0);
}

/* Sets its key again until the last round, so that the program's destructors keep their owner. */
static void on_thread_exit(void *value)
{
    struct thread *thread = value;
    if (++thread->destructor_rounds < PTHREAD_DESTRUCTOR_ITERATIONS) {
        pthread_setspecific(exit_key, thread);
        return;
    }
    if (tracing.state == TRACING_UNSTARTED)
        return;
    /* It may be ending from a signal handler, with its lane in the middle of a record. */
    bool lane_is_whole = thread->state == THREAD_OUTSIDE;
    thread->state = THREAD_INSIDE;
    atomic_signal_fence(memory_order_seq_cst);
    if (!lane_is_whole)
        thread->lane = NULL;
    else if (tracing.state != TRACING_OFF)
        note_end(thread);
    remember_stack(thread, glibc_result_of(thread->pointer));
    thread_leave_last(thread);
}

void threads_prepare(void)
{
    pthread_key_create(&exit_key, on_thread_exit);
}

/* A child cannot join its parent's threads. */
static void abandon(struct thread_stack *stack)
{
    if (stack->handle != pthread_self())
        stack->unjoined = 0;
}

void threads_reset(void)
{
    struct thread *self = current_thread;
    threads_left_behind = false;
    POOL_EACH (struct thread, thread, &thread_pool) {
        thread->lane = NULL;
        if (thread != self && thread->item.taken) {
            if (thread->tid)
                remember_stack(thread, NULL);
            thread_release(thread);
            threads_left_behind = true;
        }
    }
    if (threads_were_started)
        thread_stacks_each(abandon);
    if (self == &not_started || self == &ended)
        return;
    self->tid = SYS(SYS_gettid);
    self->rss_expiry = 0;
    self->forking = self->daemonizing = false;
    self->lane = lane_take(self);
    if (self->lane)
        NOTE(self->lane, NOTE_THREAD_START, .numbers = {self->tid});
}

bool threads_are_in_hooks(void)
{
    POOL_EACH (struct thread, thread, &thread_pool)
        if (thread->item.taken && thread != current_thread && thread->state == THREAD_INSIDE)
            return true;
    return false;
}

void thread_note_name(struct lane *lane, enum note_type type, int tid, uint64_t number)
{
    char name[32];
    size_t size = proc_read_task(tid, "comm", name, sizeof name);
    NOTE(lane, type, .numbers = {tid, number}, .bytes = name, .size = size - (size > 0));
}

static void note_name(int tid, void *lane)
{
    thread_note_name(lane, NOTE_THREAD_NAME, tid, 0);
}

void threads_note_names(struct lane *lane)
{
    proc_each_task(note_name, lane);
}

static void set_owner(struct thread *thread, uint64_t owner)
{
    thread->owner = owner;
    thread->lane->limit = 0; /* The next record's slow path writes the new owner. */
}

void thread_push_owner(struct thread *thread, uint64_t owner)
{
    size_t depth = thread->owner_depth;
    if (!memory_grow(&thread->outer_owners, &thread->owner_capacity, depth + 1, sizeof owner)) {
        image_lose(ENOMEM);
        return;
    }
    thread->owner_depth = depth + 1;
    atomic_signal_fence(memory_order_seq_cst);
    thread->outer_owners[depth] = thread->owner;
    set_owner(thread, owner);
}

bool thread_pop_owner(struct thread *thread)
{
    if (!thread->owner_depth)
        return false;
    set_owner(thread, thread->outer_owners[thread->owner_depth - 1]);
    atomic_signal_fence(memory_order_seq_cst);
    thread->owner_depth--;
    return true;
}

void thread_set_ignoring(struct thread *thread, uint32_t depth)
{
    thread->ignoring = depth;
    thread->lane->limit = 0; /* As for a new owner. */
}
