/* The shim's clocks. They work even if the program has disabled the cycle counter with PR_SET_TSC,
 * which also breaks the vDSO's clocks. Nothing here allocates or touches errno. */
#pragma once

#include <stdatomic.h>

#include "base/sys.h"
#include "format/clock.h"

extern struct clocks {
    enum stamp_clock stamps;
    clock_function *_Atomic read; /* libc's own, not a preloaded fake */
    _Atomic bool counter_forbidden;
    _Atomic int error; /* why a stamp could not be taken, or 0 */
} clocks;

void clock_start(enum stamp_clock stamps, clock_function *read);

/* Call before any thread forbids the counter with PR_SET_TSC. */
void clock_expect_forbidden_counter(void);

uint64_t clock_read_forbidden_counter(void);

static inline uint64_t clock_stamp(void)
{
    return unlikely(clocks.counter_forbidden) ? clock_read_forbidden_counter()
                                              : stamp_now(clocks.stamps, clocks.read);
}

/* Whether a stamp is a plain reading of the cycle counter. */
static ALWAYS_INLINE bool clock_is_quick(void)
{
    return clocks.stamps == STAMP_CYCLES && !clocks.counter_forbidden;
}

static inline uint64_t clock_time(void)
{
    return clock_ns(clocks.read, CLOCK_MONOTONIC);
}
