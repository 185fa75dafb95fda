/* Gives generated code its frames, named from the perf map as it is at the time of the walk.
 *
 * A JIT may put new code in the place of old, and only the map tells. So a walk through code that
 * may have been replaced asks the kernel whether the map has changed, and is not cached. A thread
 * that reads the map blocks its signals, and other threads that need a name wait for it. Nothing
 * here allocates from the program's heap, or touches errno. */
#pragma once

#include "base/sys.h"

/* Starts afresh, in a new process image. */
void jit_frames_start(void);

/* Reads what the map has gained, so that a child inherits it. */
void jit_frames_before_fork(void);

/* The end of the highest page of generated code that a walk has met, or 0. */
extern _Atomic uintptr_t jit_pages_end;

void jit_frames_forget(struct span memory);

/* Call it before memory is unmapped: what comes there next must not get the old names. */
static inline void jit_frames_notice_unmap(struct span memory)
{
    if (unlikely(memory.start < jit_pages_end))
        jit_frames_forget(memory);
}
