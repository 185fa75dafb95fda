/* What the hooks of malloc and of operator new have in common. */
#pragma once

#include "hooks/entry.h"
#include "hooks/real.h"
#include "scan/schedule.h"
#include "scan/zero.h"
#include "writer/modules.h"
#include "writer/sampler.h"

/* Returns the key of a call's stack. Call it before the real allocator, so that the prefetch for
 * looking the key up is complete when the allocator returns. */
uint64_t heap_walk(struct lane *lane, const struct call *call);

/* The same, or 0 with --no-stacks. Calls from the loader or the allocator get a stack even then,
 * since nothing else shows that a block is theirs. */
static ALWAYS_INLINE uint64_t heap_stack(struct lane *lane, const struct call *call)
{
    return unlikely(host.no_stacks) && !span_has(host.loader, call->pc) &&
                   !span_has(host.allocator_library, call->pc)
               ? 0
               : heap_walk(lane, call);
}

typedef size_t usable_size_function(void *block);

/* Records a new block, unless it is null, and leaves the hook. Returns the block. */
void *heap_allocated(struct lane *lane, void *block, size_t size, uint64_t stack);

/* The same, without leaving the hook. A scan zeroes all but the first `kept` bytes. `other_heap`
 * gives the usable size of a block from a second allocator, and is null for the main one. */
void heap_record_new(struct lane *lane, void *block, size_t size, size_t kept, uint64_t stack,
                     usable_size_function *other_heap);

/* The whole of a throwing operator new. The alignment may be 0. */
void *heap_new_or_throw(size_t size, size_t alignment, const struct call *call);

struct resizing {
    void *old;
    size_t old_usable, size;
    uint64_t stack;
    usable_size_function *other_heap;
    bool recorded;        /* whether the old block is in the trace */
    int64_t counted_size; /* the old block's, for scan/schedule.h; or 0 */
};

/* Call these around the real realloc. If it gave no block, `freed` says whether the old is gone. */
struct resizing heap_begin_resize(struct lane *lane, void *old, size_t size, uint64_t stack,
                                  usable_size_function *other_heap);
void heap_end_resize(struct lane *lane, const struct resizing *resizing, void *block, bool freed);

/* The body of a hook that evaluates `allocation` for a block of `size` bytes. */
#define HEAP_ALLOCATE(size, allocation) HEAP_ALLOCATE_FOR(&THIS_CALL(), size, allocation)
#define HEAP_ALLOCATE_FOR(caller, size, allocation) \
    (sampler_passes_over(size) ? (allocation) : HEAP_RECORD_ALLOCATION(caller, size, allocation))
/* `caller` is a pointer, since copying a call just after it was stored stalls the processor. */
#define HEAP_RECORD_ALLOCATION(caller, size, allocation) \
    ({ \
        const struct call *call_ = caller; \
        struct lane *lane_ = hook_enter(call_->pc); \
        uint64_t stack_ = likely(lane_) ? heap_stack(lane_, call_) : 0; \
        void *block_ = (allocation); \
        likely(lane_) ? heap_allocated(lane_, block_, size, stack_) : block_; \
    })

static ALWAYS_INLINE void heap_record_free(struct lane *lane, void *block,
                                           usable_size_function *other_heap)
{
    if (unlikely(schedule_counts) && !other_heap)
        schedule_freed(lane, schedule_size_of(block, real_usable_size(block, 0)));
    if (likely(!sampler_cells) || sampler_drop(block))
        lane_record(lane, (struct record){RECORD_FREE, .address = (uintptr_t)block});
}

void heap_record_and_free(void *block, uintptr_t caller);

static ALWAYS_INLINE void heap_free(void *block, uintptr_t caller)
{
    if (sampler_lacks(block) && !span_has(host.loader, caller))
        real.free(block);
    else if (block)
        heap_record_and_free(block, caller);
}
