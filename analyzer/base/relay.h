/* Passes items from one thread to a consumer on another, in order and in batches. */
#pragma once

#include "base/aside.h"

enum {
    RELAY_BATCHES = 12,
    RELAY_BATCH_ITEMS = 4096
};

struct relay {
    size_t item_size;
    void (*consume)(void *context, const void *items, size_t count);
    void *context;

    char *items;
    struct aside consumer;
    bool has_no_thread;
    pthread_mutex_t lock; /* for the fields down to `is_closed` */
    pthread_cond_t has_items, has_room;
    size_t counts[RELAY_BATCHES];
    size_t passed, consumed; /* batches */
    size_t awaited;          /* how many the producer waits to see consumed */
    bool is_closed;
    _Alignas(128) size_t batch, count; /* the batch being filled, and its items so far */
};

/* Starts a thread for the consumer. If there is none to be had, the producer consumes each batch as
 * it passes it on. The caller sets item_size, consume and context first. */
void relay_start(struct relay *relay);

/* Returns once every item has been consumed. */
void relay_finish(struct relay *relay);

/* In place of those two, runs `produce` on a new thread, and consumes its items on this one. False
 * if there is no thread to be had; then nothing has been done. */
bool relay_from(struct relay *relay, void (*produce)(void *context));

/* Returns once the items so far have been consumed. Until it is given more, the consumer rests. */
void relay_drain(struct relay *relay);

void relay_pass_on(struct relay *relay);

/* Room for some items in one batch, to be filled before the next call. */
static inline void *relay_room(struct relay *relay, size_t count)
{
    if (relay->count + count > RELAY_BATCH_ITEMS)
        relay_pass_on(relay);
    size_t first = relay->batch * RELAY_BATCH_ITEMS + relay->count;
    relay->count += count;
    return relay->items + first * relay->item_size;
}

static inline void *relay_next(struct relay *relay)
{
    char *item = relay_room(relay, 1);
    __builtin_prefetch(item + 1024, 1); /* The line is in the other thread's cache. */
    return item;
}
