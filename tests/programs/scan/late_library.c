/* A library with a block that only its destructor can find, and with thread-local data. */
#include "cases.h"

static uintptr_t hidden;
static __thread char per_thread[5000];

__attribute__((constructor)) static void start(void)
{
    hidden = hide(malloc(4321));
}

__attribute__((destructor)) static void stop(void)
{
    free(reveal(hidden));
}

void *use_thread_local_data(void *unused)
{
    per_thread[0] = 1;
    return unused;
}
