/* The functions that the hooks wrap: those that the program would have called without the shim. */
#pragma once

#include <malloc.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

#include "base/host.h"

typedef int main_function(int count, char **arguments, char **environment);
int __libc_start_main(main_function *main, int count, char **arguments, void *init, void *fini,
                      void *loader_fini, void *stack_end);

void __lsan_ignore_object(const void *block);
void __lsan_disable(void);
void __lsan_enable(void);
void __lsan_register_root_region(const void *start, size_t size);
void __lsan_unregister_root_region(const void *start, size_t size);

/* clang-format off */
#define REAL_FUNCTIONS(X) \
    X(malloc) X(free) X(calloc) X(realloc) X(memalign) X(posix_memalign) X(aligned_alloc) \
    X(valloc) X(pvalloc) X(reallocarray) X(malloc_usable_size) \
    X(mmap) X(munmap) X(mremap) X(mprotect) X(pkey_mprotect) X(sbrk) X(brk) X(shmat) X(shmdt) \
    X(pthread_create) X(thrd_create) X(pthread_cancel) X(pthread_detach) X(pthread_join) \
    X(pthread_tryjoin_np) X(pthread_timedjoin_np) X(pthread_clockjoin_np) X(thrd_join) \
    X(thrd_detach) \
    X(fork) X(_Fork) X(daemon) X(__libc_start_main) X(exit) X(_exit) X(quick_exit) \
    X(execve) X(execvpe) X(fexecve) X(execveat) X(posix_spawn) X(posix_spawnp) X(system) X(popen) \
    X(prctl) X(syscall) X(clock_nanosleep) X(nanosleep) X(usleep) \
    X(__lsan_ignore_object) X(__lsan_disable) X(__lsan_enable) X(__lsan_register_root_region) \
    X(__lsan_unregister_root_region)
/* clang-format on */

/* A function that the allocator lacks is null if libc's version would use the wrong heap. */
extern struct real {
#define DECLARE(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
    REAL_FUNCTIONS(DECLARE)
#undef DECLARE
} real;

void real_resolve(void);

/* Asks the allocator itself. Only this answer may be used to write into a block. */
static ALWAYS_INLINE size_t real_usable_size(void *block, size_t requested)
{
    size_t usable = real.malloc_usable_size ? real.malloc_usable_size(block) : 0;
    return usable > requested ? usable : requested;
}

/* Only the debugging build of tcmalloc has it. */
#define TCMALLOC_DEBUG_SYMBOL "_Z20DanglingWriteCheckerv"
