/* System calls made directly: they leave errno alone, are not cancellation points, and reach no
 * function that the program or the shim has interposed. A failure is a negative errno. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/syscall.h>

#include "arch.h"

#define EXPORT __attribute__((visibility("default")))
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
#define COLD __attribute__((cold, noinline))
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

enum {
    WORD = sizeof(uintptr_t)
};

#define MILLISECONDS UINT64_C(1000000)
#define SECONDS (1000 * MILLISECONDS)

#define SYS(...) SYS_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYS_PADDED(number, a, b, c, d, e, f, ...) \
    arch_syscall(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

static inline uintptr_t page_down(uintptr_t address)
{
    return address & -page_bytes();
}

static inline uintptr_t page_up(uintptr_t address)
{
    return page_down(address + page_bytes() - 1);
}

static inline int sys_open(const char *path, int flags)
{
    return (int)SYS(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC, 0666);
}

/* Returns the mask to give to signals_restore. */
static inline uint64_t signals_block(void)
{
    uint64_t all = -1, old = 0;
    SYS(SYS_rt_sigprocmask, SIG_BLOCK, &all, &old, sizeof all);
    return old;
}

static inline void signals_restore(uint64_t mask)
{
    SYS(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

static inline uint64_t signal_bit(int signal)
{
    return UINT64_C(1) << (signal - 1);
}

/* The kernel's struct sigaction. libc's sigaction() refuses the signals that libc reserves. */
struct raw_action {
    void (*handler)(int, siginfo_t *, void *);
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

static inline struct raw_action signal_action(int signal)
{
    struct raw_action action = {0};
    SYS(SYS_rt_sigaction, signal, NULL, &action, sizeof action.mask);
    return action;
}

static inline void sys_sleep(uint64_t ns)
{
    SYS(SYS_nanosleep, (&(struct timespec){(time_t)(ns / SECONDS), (long)(ns % SECONDS)}), NULL);
}

/* rt_sigprocmask reads its mask before it rejects a bad `how`, so it fails with EFAULT or EINVAL.
 * That makes it a test of an address that no seccomp filter forbids. */
static inline bool sys_readable(uintptr_t address)
{
    return address >= PAGE_BYTES_MIN &&
           SYS(SYS_rt_sigprocmask, -1, address, NULL, sizeof(uint64_t)) == -EINVAL;
}

struct span {
    uintptr_t start, end;
};

static inline bool span_has(struct span span, uintptr_t address)
{
    return address - span.start < span.end - span.start;
}

static inline bool spans_overlap(struct span a, struct span b)
{
    return a.start < b.end && b.start < a.end;
}
