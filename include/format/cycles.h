/* The processor's own counter, and the fences that put a reading of a clock in order with the
 * accesses to memory around it. The shim and the analyzer must read the same counter. */
#pragma once

#include <stdint.h>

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

static inline uint64_t cycles_per_second(void)
{
    uint64_t frequency;
    __asm__("mrs %0, cntfrq_el0" : "=r"(frequency));
    return frequency;
}

#endif
