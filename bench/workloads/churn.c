/* Worst case for a heap profiler: almost nothing but malloc and free, from
 * call stacks of varying depth.  Usage: churn THREADS PAIRS_PER_THREAD */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef SLOTS
#define SLOTS 4096 /* blocks that each thread keeps */
#endif

static long pairs;

__attribute__((noinline)) static char *descend(int depth, size_t size)
{
    char *block = depth ? descend(depth - 1, size) : malloc(size);
    __asm__ volatile("" : "+r"(block)); /* keeps the frame: no tail call */
    return block;
}

static void *churn(void *seed)
{
    char *slots[SLOTS] = {0};
    uint64_t state = (uintptr_t)seed * 0x9e3779b97f4a7c15u + 1;
    for (long i = 0; i < pairs; i++) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        char **slot = &slots[(state >> 33) % SLOTS];
        free(*slot);
        *slot = descend(8 + (i >> 6) % 16, 16 + (state >> 50) % 240);
        **slot = 1;
    }
    for (int i = 0; i < SLOTS; i++)
        free(slots[i]);
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return fputs("usage: churn THREADS PAIRS_PER_THREAD\n", stderr), 2;
    int count = atoi(argv[1]);
    pairs = atol(argv[2]);
    pthread_t threads[count];
    for (long i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, churn, (void *)i);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
