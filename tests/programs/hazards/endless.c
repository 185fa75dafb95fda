/* usage: endless ROUNDS
 * Many events of every kind that can repeat without bound, with few blocks live at a time. */
#include <heapsake.h>
#include <pthread.h>
#include <sys/mman.h>

#include "expect.h"

static long rounds;

static void *work(void *unused)
{
    char *pool = malloc(4096);
    for (long i = 0; i < rounds; i++) {
        heapsake_owner_push(i % 2 ? "odd" : "even");
        void *block = realloc(malloc(1 + i % 500), 600 + i % 300);
        heapsake_retag(block, "other");
        free(block);
        heapsake_pool_alloc(pool + i % 4000, 1 + i % 90);
        heapsake_counter("round", i);
        heapsake_owner_pop();
        if (i % 64 == 0)
            munmap(mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096);
    }
    free(pool);
    return unused;
}

int main(int argc, char **argv)
{
    EXPECT(argc == 2);
    rounds = strtol(argv[1], NULL, 10);
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, work, NULL) == 0);
    work(NULL);
    return pthread_join(thread, NULL);
}
