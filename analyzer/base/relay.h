/* Passes items to a consumer on a second thread, in order and in batches. */
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <stddef.h>

enum {
    RELAY_BATCHES = 8,
    RELAY_BATCH_ITEMS = 4096
};

struct relay {
    size_t item_size;
    void (*consume)(void *context, const void *items, size_t count);
    void *context;

    char *items;
    size_t counts[RELAY_BATCHES]; /* a batch that is not full is the last one */
    sem_t empty, filled;
    pthread_t thread;
    _Alignas(128) size_t batch, count; /* the batch being filled, and its items so far */
};

/* The caller sets item_size, consume and context first. */
void relay_start(struct relay *relay);

/* Returns once every item has been consumed. */
void relay_finish(struct relay *relay);

void relay_pass_on(struct relay *relay);

/* Room for the next item, to be filled before the next call. */
static inline void *relay_next(struct relay *relay)
{
    if (relay->count == RELAY_BATCH_ITEMS)
        relay_pass_on(relay);
    char *item =
        relay->items + (relay->batch * RELAY_BATCH_ITEMS + relay->count++) * relay->item_size;
    __builtin_prefetch(item + 1024, 1); /* The line is in the other thread's cache. */
    return item;
}
