#include "scan/parking.h"

#include <limits.h>
#include <linux/futex.h>

#include "base/clock.h"
#include "base/proc.h"

/* How long the process's first thread gets to resume its wait, before the others are released. */
#define HEAD_START (20 * MILLISECONDS)

/* While threads are asked to park, the list ends in `list_end`. At other times it is null. */
static struct parked list_end;
static struct parked *_Atomic parked_list;
static _Atomic uint32_t wake_count, sleepers;
static _Atomic bool locked; /* only its holder pauses or resumes tracing */
static long deferring_pid;  /* set while tracing is paused only to resend a request */
static _Atomic bool held;   /* set while parking_hold_hooks has paused tracing */

static void wake_all(void)
{
    wake_count++;
    if (sleepers)
        SYS(SYS_futex, &wake_count, FUTEX_WAKE_PRIVATE, INT_MAX);
}

static void await_wake(uint32_t count)
{
    sleepers++;
    SYS(SYS_futex, &wake_count, FUTEX_WAIT_PRIVATE, count, NULL);
    sleepers--;
}

/* Parks the thread until it is released. False if no checkpoint is asking threads to park. */
static bool park(struct parked *self)
{
    self->released = false;
    self->next = parked_list;
    do {
        if (!self->next)
            return false;
    } while (!atomic_compare_exchange_weak(&parked_list, &self->next, self));
    for (uint32_t count = wake_count; !self->released; count = wake_count)
        await_wake(count);
    return true;
}

static void identify(struct parked *self, uintptr_t sp)
{
    self->tid = SYS(SYS_gettid);
    self->thread_pointer = arch_thread_pointer();
    self->sp = sp;
}

void parking_describe(struct parked *self, const struct registers *registers)
{
    *self = (struct parked){.pc = registers->value[REGISTER_PC]};
    identify(self, registers->value[REGISTER_SP]);
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        if (register_survives_calls(number) || number == REGISTER_SP)
            self->words[number] = registers->value[number];
}

void parking_describe_interrupted(struct parked *self, struct wait *wait, uintptr_t handler_sp)
{
    const ucontext_t *context = wait->context;
    *self = (struct parked){.wait = wait};
    identify(self, arch_context_sp(context) - RED_ZONE_BYTES);
    /* A runtime may have moved the handler to a stack of its own, whose top holds the context. */
    bool same_stack = self->sp - handler_sp < FRESH_STACK_BYTES;
    self->shim_frames = (struct span){handler_sp, same_stack ? self->sp : (uintptr_t)context};
    arch_context_words(context, self->words);
}

struct registers parking_registers(const struct parked *parked)
{
    if (parked->wait)
        return arch_context_registers(parked->wait->context);
    struct registers registers;
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        registers.value[number] = number == REGISTER_PC ? parked->pc : parked->words[number];
    return registers;
}

static void park_interrupted(struct wait *wait)
{
    /* It is signalled again. In fork it holds the allocator's locks, so others could not stop. */
    if (current_thread->state == THREAD_INSIDE || current_thread->forking)
        return;
    struct parked self;
    parking_describe_interrupted(&self, wait, (uintptr_t)&self);
    park(&self);
}

void parking_on_signal(int signal, siginfo_t *info, void *context)
{
    (void)signal;
    (void)info;
    waits_serve(context, park_interrupted);
}

static void unlock(void)
{
    locked = false;
    wake_all();
}

static void pause_hooks(long pid_to_signal)
{
    if (atomic_exchange(&locked, true))
        return;
    deferring_pid = pid_to_signal ?: deferring_pid;
    tracing_switch(TRACING_ON, TRACING_PAUSED);
    unlock();
}

void parking_pause_hooks(void)
{
    pause_hooks(0);
}

void parking_defer_request(void)
{
    pause_hooks(SYS(SYS_getpid));
}

/* The child of a vfork shares this memory, and must not take its parent's checkpoint. */
static void resend_request(void)
{
    if (atomic_exchange(&locked, true))
        return;
    if (deferring_pid == SYS(SYS_getpid))
        SYS(SYS_rt_tgsigqueueinfo, deferring_pid, SYS(SYS_gettid), CHECKPOINT_REQUEST_SIGNAL,
            (&(siginfo_t){.si_code = SI_QUEUE}));
    deferring_pid = 0;
    tracing_switch(TRACING_PAUSED, TRACING_ON);
    unlock();
}

bool parking_hold_hooks(int from)
{
    if (atomic_exchange(&locked, true))
        return false;
    held = true;
    if (atomic_compare_exchange_strong(&tracing.state, &from, TRACING_PAUSED))
        return true;
    held = false;
    unlock();
    return false;
}

void parking_release_hooks(void)
{
    tracing_switch(TRACING_PAUSED, TRACING_ON);
    held = false;
    unlock();
}

COLD void parking_yield(void)
{
    if (held) {
        SYS(SYS_sched_yield);
        return;
    }
    uint64_t mask = signals_block();
    /* The hook's frames count as in use: they hold its arguments. */
    struct registers registers;
    arch_capture_registers(&registers);
    struct parked self;
    parking_describe(&self, &registers);
    if (!park(&self))
        resend_request();
    signals_restore(mask);
}

void parking_lock(struct parked *self)
{
    /* Wait for parking_open to wake us: a polling thread would look like one that cannot stop. */
    for (uint32_t count = wake_count; atomic_exchange(&locked, true); count = wake_count)
        if (!park(self))
            await_wake(count);
    deferring_pid = 0;
    tracing_switch(TRACING_PAUSED, TRACING_ON);
}

void parking_open(void)
{
    parked_list = &list_end;
    tracing_switch(TRACING_ON, TRACING_PAUSED);
    wake_all();
}

void parking_each(void (*visit)(struct parked *))
{
    for (struct parked *parked = parked_list; parked != &list_end; parked = parked->next)
        visit(parked);
}

/* The kernel gives a process-wide signal to the first thread if it can, and programs rely on that
 * to end its wait. One that came during the pause goes to whichever thread unblocks it first. */
static void give_head_start(struct parked *first)
{
    int tid = (int)first->tid;
    first->released = true;
    wake_all();
    for (uint64_t start = clock_time(); clock_time() - start < HEAD_START;) {
        sys_sleep(MILLISECONDS / 50);
        struct proc_status status = proc_status(tid);
        if (!(status.blocked & signal_bit(SIGNAL_CANCEL)) &&
            !(status.pending_for_process & ~status.blocked))
            return;
    }
}

void parking_release_and_unlock(bool process_ends)
{
    tracing_switch(TRACING_PAUSED, TRACING_ON);
    struct parked *list = atomic_exchange(&parked_list, NULL);
    uint32_t pid = list && list != &list_end && !process_ends ? SYS(SYS_getpid) : 0;
    for (struct parked **link = &list; pid && *link != &list_end; link = &(*link)->next) {
        struct parked *first = *link;
        if (first->tid == pid && first->wait && first->wait->call.pc) {
            *link = first->next;
            give_head_start(first);
            break;
        }
    }
    while (list && list != &list_end) {
        struct parked *next = list->next;
        if (list->wait)
            list->wait->process_ends = process_ends;
        list->released = true;
        list = next;
    }
    unlock();
}

void parking_reset(void)
{
    parked_list = NULL;
    sleepers = 0;
    held = false;
}
