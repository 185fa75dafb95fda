/* The processor's own counter, and the fences that put a reading of a clock in order with the
 * accesses to memory around it. The shim and the analyzer must read the same counter. */
#pragma once

#include <stdint.h>

#if defined(__x86_64__)

/* What the kernel calls the counter. */
#define CLOCK_SOURCE_CYCLES "tsc\n"

/* Loads and stores keep their order here, and the kernel's reading of a clock waits for loads. */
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

/* Roughly. */
static inline uint64_t cycles_per_second(void)
{
    return 2500000000;
}

#elif defined(__aarch64__)

#define CLOCK_SOURCE_CYCLES "arch_sys_counter\n"

/* Reading the counter is no access to memory, so no acquire, release or dmb orders it. Stores must
 * be complete too: an atomic exchange may still be unseen by others when its instruction ends. */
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

/* A tick can last 40 ns, which is time enough for a block to change hands. So it is waited out. */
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
