#include "hooks/redirect.h"

#include "base/host.h"
#include "base/lookup.h"
#include "hooks/startup.h"

/* The exports that an attached process needs. It is traced alone, so not those that start a child.
 */
/* clang-format off */
static const char names[][24] = {
    "malloc", "free", "calloc", "realloc", "reallocarray", "memalign", "aligned_alloc",
    "posix_memalign", "valloc", "pvalloc",
    "mmap", "mmap64", "munmap", "mremap", "mprotect", "pkey_mprotect", "sbrk", "brk", "shmat", "shmdt",
    "pthread_create", "pthread_cancel", "pthread_detach", "pthread_join", "pthread_tryjoin_np",
    "pthread_timedjoin_np", "pthread_clockjoin_np", "thrd_create", "thrd_detach", "thrd_join",
    "execl", "execle", "execlp", "execv", "execve", "execveat", "execvp", "execvpe", "fexecve",
    "_exit", "_Exit", "quick_exit", "prctl", "syscall", "clock_nanosleep", "nanosleep", "usleep"};
/* clang-format on */

enum {
    /* libc calls these through its own table, as any other library does. */
    HEAP_NAMES = 10
};

static struct rebinding rows[COUNT_OF(names) + NEW_FORMS];
static void *originals[COUNT_OF(names)];
static size_t row_count;

bool redirect_calls(void)
{
    row_count = new_hooks_list(rows);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        /* The program's own definition would come before a preloaded shim's. */
        struct definition found = lookup_next(names[i]);
        if (found.address && *found.module_path)
            rows[row_count++] =
                (struct rebinding){names[i], lookup_in(host.shim.start, names[i]).address,
                                   found.module.start, &originals[i], i < HEAP_NAMES};
    }
    extra_hooks_prepare();
    return rebind(rows, row_count) && extra_hooks_bind();
}

void redirect_undo(void)
{
    extra_hooks_unbind();
    rebind_undo(rows, row_count);
}
