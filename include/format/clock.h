/* A stamp is a reading of a clock that the whole machine shares. If one event happens before
 * another, it never gets the later stamp. Nothing here allocates or touches errno. */
#pragma once

#include <stdint.h>
#include <time.h>

#include "format/cycles.h"

enum stamp_clock {
    /* The cycle counter, where the kernel has found it to agree between processors. */
    STAMP_CYCLES,
    /* CLOCK_MONOTONIC: slower, and right everywhere. */
    STAMP_MONOTONIC,
};

#define CLOCK_SOURCE_FILE "/sys/devices/system/clocksource/clocksource0/current_clocksource"

typedef int clock_function(clockid_t, struct timespec *);

static inline uint64_t clock_ns(clock_function *read_clock, clockid_t clock)
{
    struct timespec time = {0};
    read_clock(clock, &time);
    return (uint64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

static inline uint64_t stamp_now(enum stamp_clock clock, clock_function *read_clock)
{
    if (__builtin_expect(clock == STAMP_CYCLES, 1))
        return cycles_now();
    fence_before_clock();
    /* Wait for the next tick, or a coarse clock could give cause and effect the same stamp. */
    uint64_t stamp = clock_ns(read_clock, CLOCK_MONOTONIC);
    while (clock_ns(read_clock, CLOCK_MONOTONIC) == stamp) {
    }
    fence_after_clock();
    return stamp;
}

/* Approximate. */
static inline uint64_t stamps_per_second(enum stamp_clock clock)
{
    return clock == STAMP_CYCLES ? cycles_per_second() : 1000000000;
}
