/* Each block is freed by another thread than the one that allocated it: threads come in pairs, and
 * one hands the other batches of blocks. Usage: handoff THREADS BLOCKS_PER_THREAD */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef SLOTS
#define SLOTS 4096 /* blocks in a batch */
#endif

/* While one batch is filled the other is freed. */
struct pair {
    pthread_t maker, taker;
    pthread_barrier_t swap;
    char *batches[2][SLOTS];
};

static long batch_count;

static void *make(void *argument)
{
    struct pair *pair = argument;
    for (long batch = 0; batch < batch_count; batch++) {
        for (size_t i = 0; i < SLOTS; i++)
            pair->batches[batch % 2][i] = malloc(16 + i * 40503 % 240);
        pthread_barrier_wait(&pair->swap);
    }
    return NULL;
}

static void *take(void *argument)
{
    struct pair *pair = argument;
    for (long batch = 0; batch < batch_count; batch++) {
        pthread_barrier_wait(&pair->swap);
        for (size_t i = 0; i < SLOTS; i++)
            free(pair->batches[batch % 2][i]);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    int count = argc == 3 ? atoi(argv[1]) / 2 : 0;
    struct pair *pairs = count > 0 ? calloc(count, sizeof *pairs) : NULL;
    if (!pairs)
        return fputs("usage: handoff THREADS BLOCKS_PER_THREAD\n", stderr), 2;
    batch_count = 2 * atol(argv[2]) / SLOTS;
    for (struct pair *pair = pairs; pair < pairs + count; pair++) {
        pthread_barrier_init(&pair->swap, NULL, 2);
        pthread_create(&pair->maker, NULL, make, pair);
        pthread_create(&pair->taker, NULL, take, pair);
    }
    for (struct pair *pair = pairs; pair < pairs + count; pair++) {
        pthread_join(pair->maker, NULL);
        pthread_join(pair->taker, NULL);
    }
    free(pairs);
    return 0;
}
