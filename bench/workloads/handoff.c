/* Each block is freed by another thread than the one that allocated it: threads come in pairs,
 * which swap batches of blocks. Usage: handoff THREADS BLOCKS_PER_THREAD */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef SLOTS
#define SLOTS 4096 /* blocks in a batch */
#endif

struct trader {
    pthread_t thread;
    pthread_barrier_t *turn;
    struct trader *partner;
    char *batch[SLOTS];
};

struct pair {
    pthread_barrier_t turn;
    struct trader traders[2];
};

static long batch_count;

/* A batch is freed while its maker does not allocate. Otherwise the two would spend their time on
 * the lock of one arena, and a tracer that slows them can even make them faster. */
static void *trade(void *argument)
{
    struct trader *self = argument;
    for (long batch = 0; batch < batch_count; batch++) {
        for (size_t i = 0; i < SLOTS; i++)
            self->batch[i] = malloc(16 + i * 40503 % 240);
        pthread_barrier_wait(self->turn);
        for (size_t i = 0; i < SLOTS; i++)
            free(self->partner->batch[i]);
        pthread_barrier_wait(self->turn);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    int count = argc == 3 ? atoi(argv[1]) / 2 : 0;
    struct pair *pairs = count > 0 ? calloc(count, sizeof *pairs) : NULL;
    if (!pairs)
        return fputs("usage: handoff THREADS BLOCKS_PER_THREAD\n", stderr), 2;
    batch_count = atol(argv[2]) / SLOTS;
    for (struct pair *pair = pairs; pair < pairs + count; pair++) {
        pthread_barrier_init(&pair->turn, NULL, 2);
        for (int side = 0; side < 2; side++) {
            struct trader *trader = &pair->traders[side];
            trader->turn = &pair->turn;
            trader->partner = &pair->traders[!side];
            pthread_create(&trader->thread, NULL, trade, trader);
        }
    }
    for (struct pair *pair = pairs; pair < pairs + count; pair++)
        for (int side = 0; side < 2; side++)
            pthread_join(pair->traders[side].thread, NULL);
    free(pairs);
    return 0;
}
