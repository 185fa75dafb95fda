/* With -DJOINS, its constructor waits for a thread that allocates, while the loader is locked. */
#include <pthread.h>

#include "expect.h"

void *plugin_make(size_t size)
{
    return malloc(size);
}

void plugin_drop(void *block)
{
    free(block);
}

#ifdef JOINS
static void *allocate_in_thread(void *unused)
{
    free(malloc(333));
    return unused;
}

__attribute__((constructor)) static void join_a_thread(void)
{
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, allocate_in_thread, NULL) == 0);
    EXPECT(pthread_join(thread, NULL) == 0);
}
#endif
