/* What the hooks of malloc and of operator new have in common. */
#pragma once

#include "hooks/entry.h"
#include "hooks/real.h"
#include "writer/modules.h"

/* Records a new block, unless it is null, and leaves the hook. Returns the block. */
void *heap_allocated(struct lane *lane, void *block, size_t size, const struct call *call);

/* The body of a hook that evaluates `allocation` for a block of `size` bytes. */
#define HEAP_ALLOCATE(size, allocation) \
    ({ \
        const struct call call_ = THIS_CALL(); \
        struct lane *lane_ = hook_enter(call_.pc); \
        void *block_ = (allocation); \
        likely(lane_) ? heap_allocated(lane_, block_, size, &call_) : block_; \
    })

static ALWAYS_INLINE void heap_free(void *block, uintptr_t caller)
{
    if (!block)
        return;
    struct lane *lane = hook_enter(caller);
    int *error = likely(lane) ? lane->thread->errno_location : &errno, saved = *error;
    if (likely(lane)) {
        if (unlikely(span_has(host.loader, caller)))
            modules_notice_free(block);
        lane_record(lane, (struct record){RECORD_FREE, .address = (uintptr_t)block});
    }
    real.free(block);
    *error = saved;
    if (likely(lane))
        hook_leave(lane);
}
