#include "base/relay.h"

#include <assert.h>

#include "base/memory.h"

static void consume_all(void *context)
{
    struct relay *relay = context;
    pthread_mutex_lock(&relay->lock);
    while (relay->consumed < relay->passed || !relay->is_closed) {
        if (relay->consumed == relay->passed) {
            pthread_cond_wait(&relay->has_items, &relay->lock);
            continue;
        }
        size_t batch = relay->consumed % RELAY_BATCHES, count = relay->counts[batch];
        pthread_mutex_unlock(&relay->lock);
        relay->consume(relay->context, relay->items + batch * RELAY_BATCH_ITEMS * relay->item_size,
                       count);
        pthread_mutex_lock(&relay->lock);
        if (++relay->consumed == relay->awaited)
            pthread_cond_signal(&relay->has_room);
    }
    pthread_mutex_unlock(&relay->lock);
}

static void open_relay(struct relay *relay)
{
    assert(relay->item_size && relay->consume);
    relay->items = allocate((size_t)RELAY_BATCHES * RELAY_BATCH_ITEMS, relay->item_size);
    pthread_mutex_init(&relay->lock, NULL);
    pthread_cond_init(&relay->has_items, NULL);
    pthread_cond_init(&relay->has_room, NULL);
}

static void free_relay(struct relay *relay)
{
    pthread_mutex_destroy(&relay->lock);
    pthread_cond_destroy(&relay->has_items);
    pthread_cond_destroy(&relay->has_room);
    free(relay->items);
}

/* Waking a thread costs the waker much, so one that must wait does so for half of the batches. */
static void pass_on(struct relay *relay, bool drains)
{
    assert(relay->count <= RELAY_BATCH_ITEMS);
    if (relay->has_no_thread) {
        relay->consume(relay->context, relay->items, relay->count);
        relay->count = 0;
        return;
    }
    pthread_mutex_lock(&relay->lock);
    relay->counts[relay->batch] = relay->count;
    size_t waiting = ++relay->passed - relay->consumed;
    if (drains || waiting == RELAY_BATCHES)
        relay->awaited = relay->passed - (drains ? 0 : RELAY_BATCHES / 2);
    pthread_cond_signal(&relay->has_items);
    while (relay->consumed < relay->awaited)
        pthread_cond_wait(&relay->has_room, &relay->lock);
    relay->batch = relay->passed % RELAY_BATCHES;
    relay->count = 0;
    pthread_mutex_unlock(&relay->lock);
}

void relay_pass_on(struct relay *relay)
{
    pass_on(relay, false);
}

void relay_drain(struct relay *relay)
{
    pass_on(relay, true);
}

static void close_relay(struct relay *relay)
{
    relay_pass_on(relay);
    pthread_mutex_lock(&relay->lock);
    relay->is_closed = true;
    pthread_cond_signal(&relay->has_items);
    pthread_mutex_unlock(&relay->lock);
}

void relay_start(struct relay *relay)
{
    open_relay(relay);
    relay->consumer = (struct aside){consume_all, .context = relay};
    relay->has_no_thread = !aside_try(&relay->consumer);
}

void relay_finish(struct relay *relay)
{
    close_relay(relay);
    aside_wait(&relay->consumer);
    free_relay(relay);
}

struct producer {
    struct relay *relay;
    void (*produce)(void *context);
};

static void produce_all(void *context)
{
    const struct producer *producer = context;
    producer->produce(producer->relay->context);
    close_relay(producer->relay);
}

bool relay_from(struct relay *relay, void (*produce)(void *context))
{
    open_relay(relay);
    struct aside producer = {produce_all, .context = &(struct producer){relay, produce}};
    bool has_thread = aside_try(&producer);
    if (has_thread)
        consume_all(relay);
    aside_wait(&producer);
    free_relay(relay);
    return has_thread;
}
