/* The time in nanoseconds of CLOCK_MONOTONIC, which is also the clock of a trace's times. */
#pragma once

#include "format/clock.h"

static inline uint64_t now_ns(void)
{
    return clock_ns(clock_gettime, CLOCK_MONOTONIC);
}
