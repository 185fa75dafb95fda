/* The time in nanoseconds, by the clock that the times in a trace are of. */
#pragma once

#include "format/clock.h"

static inline uint64_t now_ns(void)
{
    return clock_ns(clock_gettime, CLOCK_MONOTONIC);
}
