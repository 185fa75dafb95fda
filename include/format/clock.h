/* A stamp is a reading of a clock that the whole machine shares. If one event happens before
 * another, it never gets the later stamp. Nothing here allocates or touches errno. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>
#include <time.h>

/* Each processor's cycle counter, and the fences that order a reading of a clock with the memory
 * accesses around it. The shim and the analyzer must read the same counter. */
#if defined(__x86_64__)

/* What the kernel calls the counter. */
#define CLOCK_SOURCE_CYCLES "tsc\n"

/* x86 needs no fences: it keeps accesses in order, and the kernel's clock waits for loads. */
static inline void fence_before_clock(void)
{
}

static inline void fence_after_clock(void)
{
}

static inline uint64_t cycles_now(void)
{
    /* rdtscp waits for the loads before it, and the fence holds back those after it. */
    uint32_t low, high;
    __asm__ volatile("rdtscp\n\tlfence" : "=a"(low), "=d"(high) : : "rcx", "memory");
    return (uint64_t)high << 32 | low;
}

/* The same, but it holds back only one load: that of `word`. Its address is made to depend on the
 * count, which costs half as much as a fence. No store can pass the count in any case. */
static inline uint64_t cycles_before_load(const _Atomic uint64_t *word, uint64_t *value)
{
    uint32_t low, high;
    __asm__ volatile("rdtscp\n\tmov %%eax, %%ecx\n\tshr $32, %%rcx\n\tmov (%3, %%rcx), %%rcx"
                     : "=&a"(low), "=&d"(high), "=&c"(*value)
                     : "r"(word)
                     : "memory");
    return (uint64_t)high << 32 | low;
}

/* Approximate. */
static inline uint64_t cycles_per_second(void)
{
    return 2500000000;
}

#elif defined(__aarch64__)

#define CLOCK_SOURCE_CYCLES "arch_sys_counter\n"

/* Reading the counter is not a memory access, so no acquire, release or dmb orders it. dsb also
 * completes stores: other cores may not yet see an atomic exchange when its instruction ends. */
static inline void fence_before_clock(void)
{
    __asm__ volatile("dsb ish\n\tisb" : : : "memory");
}

static inline void fence_after_clock(void)
{
    __asm__ volatile("isb" : : : "memory");
}

static inline uint64_t read_counter(void)
{
    uint64_t count;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
    return count;
}

/* Waits for the next tick: one can last 40 ns, enough for a block to pass to another thread. */
static inline uint64_t cycles_now(void)
{
    fence_before_clock();
    uint64_t count = read_counter();
    while (read_counter() == count) {
    }
    fence_after_clock();
    return count;
}

static inline uint64_t cycles_before_load(const _Atomic uint64_t *word, uint64_t *value)
{
    uint64_t count = cycles_now();
    *value = atomic_load_explicit(word, memory_order_acquire);
    return count;
}

static inline uint64_t cycles_per_second(void)
{
    uint64_t frequency;
    __asm__("mrs %0, cntfrq_el0" : "=r"(frequency));
    return frequency;
}

#endif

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
