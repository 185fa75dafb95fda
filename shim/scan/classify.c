#include "scan/classify.h"

#include <string.h>

#include "base/glibc.h"
#include "base/host.h"

/* The regions that the callbacks below mark. */
static struct regions *classified;

static void mark(uintptr_t start, uintptr_t end, int kind, uint64_t whose)
{
    regions_mark(classified, (struct span){start, end}, kind, whose);
}

/* Finds a stack's bottom by probing, or returns 0. It is needed where the kernel does not report
 * guard pages, as to a process that has dropped its privileges. The guard counts as part of the
 * stack, or it would look like data that cannot be read. */
static uintptr_t probe_for_floor(struct span below_top)
{
    uintptr_t floor = 0;
    for (uintptr_t page = page_down(below_top.end); page + page_bytes() >= page_up(below_top.start);
         page -= page_bytes()) {
        if (!sys_readable(page))
            floor = page;
        else if (floor)
            break;
    }
    return floor;
}

/* A thread's stack, without the static thread-local data and the descriptor that lie above it. */
static struct span stack_of_thread(uintptr_t pointer, uintptr_t bottom)
{
    bool first = pointer == host.first_thread;
    uintptr_t top = first ? host.initial_stack : pointer + glibc_thread.start;
    const struct region *region = regions_find(classified, top - 1);
    if (!region)
        return (struct span){0};
    bottom = bottom ?: region->stack_floor ?: probe_for_floor((struct span){region->span.start, top});
    classified->unsure_of_stacks |= !bottom;
    return (struct span){bottom ? bottom : top, first ? region->span.end : top};
}

static void mark_ended_stack(struct thread_stack *stack)
{
    uintptr_t pointer = stack->pointer;
    if (!pointer || !stack->of_libc)
        return;
    const struct region *region = regions_find(classified, pointer);
    if (!glibc_is_descriptor(arch_thread_pointer())) {
        classified->unsure_of_stacks = true;
        return;
    }
    /* With no descriptor there, libc has unmapped the stack. */
    if (!region || region->kind != RANGE_UNKNOWN || region->backing != BACKING_ANONYMOUS ||
        !glibc_is_descriptor(pointer))
        return;
    mark(stack_of_thread(pointer, stack->bottom).start, pointer + glibc_thread.end,
         RANGE_DEAD_STACK, 0);
    if (stack->unjoined > 0)
        mark(pointer + glibc_thread.descriptor, pointer + glibc_thread.descriptor_end,
             RANGE_THREAD_LOCAL, 0);
}

/* Hides an ended thread's return value once nobody can join it. That matters if its descriptor is
 * still a root: the first thread's, one in the program's own memory, or one that was reused. */
static void mark_dropped_result(struct thread_stack *stack)
{
    const uintptr_t *result = glibc_result_of(stack->pointer);
    if (stack->result && (stack->unjoined <= 0 || stack->reused) &&
        glibc_is_descriptor(stack->pointer) && sys_readable((uintptr_t)result) &&
        *result == stack->result)
        mark((uintptr_t)result, (uintptr_t)(result + 1), RANGE_DEAD_STACK, 0);
}

static void mark_task(const struct task *task)
{
    const struct parked *parked = task->parked;
    uintptr_t pointer = parked ? parked->thread_pointer : task->thread ? task->thread->pointer : 0;
    if (!pointer)
        return;
    struct span stack = stack_of_thread(pointer, task->thread ? task->thread->stack_bottom : 0);
    mark(stack.start, stack.end, RANGE_STACK, task->tid);
    /* If a thread is on a coroutine or signal stack, all of its own stack counts as in use. */
    if (parked && span_has(stack, parked->sp))
        mark(stack.start, parked->sp, RANGE_DEAD_STACK, task->tid);
    struct span thread_locals = {pointer + glibc_thread.start, pointer + glibc_thread.end};
    regions_mark_thread_locals(classified, thread_locals, task->tid, pointer);
    mark(pointer + host.allocator_tls.start, pointer + host.allocator_tls.end, RANGE_ALLOCATOR, 0);
    if (parked) {
        regions_mark(classified, parked->shim_frames, RANGE_SHIM, 0);
        regions_mark(classified, parked->fresh_stack, RANGE_SHIM, 0);
    }
}

/* The first thread's stack outlives it, and the arguments and the environment on it stay in use. */
static void mark_initial_stack(void)
{
    struct span stack = stack_of_thread(host.first_thread, 0);
    mark(stack.start, host.initial_stack, RANGE_DEAD_STACK, 0);
    mark(host.initial_stack, stack.end, RANGE_STACK, 0);
}

static void mark_shim(struct span span)
{
    regions_mark(classified, span, RANGE_SHIM, 0);
}

void classify_memory(struct regions *regions, const struct world *world)
{
    classified = regions;
    regions_list(regions);
    thread_stacks_each(mark_ended_stack);

    bool first_thread_runs = false;
    for (size_t i = 0; i < world->count; i++) {
        const struct task *task = &world->tasks[i];
        if (task->parked)
            host_notice_thread(task->tid, task->parked->thread_pointer);
        first_thread_runs |= task->parked
                                 ? task->parked->thread_pointer == host.first_thread
                                 : !task->thread || task->thread->pointer == host.first_thread;
        mark_task(task);
    }
    if (!first_thread_runs)
        mark_initial_stack();
    thread_stacks_each(mark_dropped_result);

    if (host.sentinels)
        mark_shim((struct span){(uintptr_t)host.sentinels,
                                (uintptr_t)host.sentinels + strlen(host.sentinels)});
    memory_each(mark_shim);
}
