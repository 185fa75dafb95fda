/* Hooks calls that allocate nothing, but that the shim must know of: a program can disable the
 * cycle counter, which the stamps read, forbid system calls, or make a read-only mapping
 * writable. */
#include <stdarg.h>

#include "base/clock.h"
#include "hooks/entry.h"
#include "hooks/real.h"
#include "scan/read_only.h"

static void watch_prctl(long option, long mode)
{
    if ((int)option == PR_SET_TSC && (int)mode != PR_TSC_ENABLE)
        clock_expect_forbidden_counter();
    /* The second must come before a filter, which the program may install past these hooks. */
    if ((int)option == PR_SET_SECCOMP || (int)option == PR_SET_NO_NEW_PRIVS)
        threads_expect_filter();
}

EXPORT int prctl(int option, ...)
{
    va_list list;
    va_start(list, option);
    long a = va_arg(list, long), b = va_arg(list, long), c = va_arg(list, long),
         d = va_arg(list, long);
    va_end(list);
    watch_prctl(option, a);
    return REAL(prctl)(option, a, b, c, d);
}

static void watch_protection(uintptr_t address, size_t size, long protection)
{
    if (protection & PROT_WRITE)
        read_only_forget((struct span){address, address + size});
}

EXPORT int mprotect(void *address, size_t size, int protection)
{
    watch_protection((uintptr_t)address, size, protection);
    return REAL(mprotect)(address, size, protection);
}

EXPORT int pkey_mprotect(void *address, size_t size, int protection, int key)
{
    watch_protection((uintptr_t)address, size, protection);
    return REAL(pkey_mprotect)(address, size, protection, key);
}

/* It has fixed arguments instead of `...`, so that it ends in a tail call and leaves no frame. */
EXPORT long any_syscall(long number, long a, long b, long c, long d, long e,
                        long f) __asm__("syscall");
long any_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    if (unlikely(number == SYS_prctl))
        watch_prctl(a, b);
    if (unlikely(number == SYS_seccomp))
        threads_expect_filter();
    if (unlikely(number == SYS_mprotect || number == SYS_pkey_mprotect))
        watch_protection(a, b, c);
    return REAL(syscall)(number, a, b, c, d, e, f);
}
