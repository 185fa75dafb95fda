#include "base/relay.h"

#include <assert.h>
#include <errno.h>
#include <unistd.h>

#include "base/memory.h"

static void *consume_all(void *argument)
{
    struct relay *relay = argument;
    size_t count = RELAY_BATCH_ITEMS;
    for (size_t batch = 0; count == RELAY_BATCH_ITEMS; batch = (batch + 1) % RELAY_BATCHES) {
        TEMP_FAILURE_RETRY(sem_wait(&relay->filled));
        count = relay->counts[batch];
        relay->consume(relay->context, relay->items + batch * RELAY_BATCH_ITEMS * relay->item_size,
                       count);
        sem_post(&relay->empty);
    }
    return NULL;
}

void relay_start(struct relay *relay)
{
    assert(relay->item_size && relay->consume);
    relay->items = allocate((size_t)RELAY_BATCHES * RELAY_BATCH_ITEMS, relay->item_size);
    sem_init(&relay->empty, 0, RELAY_BATCHES - 1);
    sem_init(&relay->filled, 0, 0);
    must_exist(pthread_create(&relay->thread, NULL, consume_all, relay) == 0 ? relay : NULL);
}

void relay_pass_on(struct relay *relay)
{
    assert(relay->count <= RELAY_BATCH_ITEMS);
    relay->counts[relay->batch] = relay->count;
    sem_post(&relay->filled);
    TEMP_FAILURE_RETRY(sem_wait(&relay->empty));
    relay->batch = (relay->batch + 1) % RELAY_BATCHES;
    relay->count = 0;
}

void relay_finish(struct relay *relay)
{
    if (relay->count == RELAY_BATCH_ITEMS)
        relay_pass_on(relay);
    relay_pass_on(relay);
    pthread_join(relay->thread, NULL);
    sem_destroy(&relay->empty);
    sem_destroy(&relay->filled);
    free(relay->items);
}
