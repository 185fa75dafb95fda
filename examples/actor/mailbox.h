/* A queue of messages for one receiving thread. Its length is the counter `queue_length`, and its
 * blocks belong to the owner `mailbox`. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>

enum message {
    MESSAGE_CAPTURE,
    MESSAGE_READ_PAGE,
    MESSAGE_EVICT,
    MESSAGE_IDLE,
    MESSAGE_CLEAR,
    MESSAGE_STOP,
};

struct mailbox {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    STAILQ_HEAD(, envelope) queue;
    int64_t length;
    bool receiver_waits;
};

void mailbox_init(struct mailbox *mailbox);

/* The queue must be empty. */
void mailbox_destroy(struct mailbox *mailbox);

/* Posts all the messages at once, so that the counter takes the same values in every run. */
void mailbox_post(struct mailbox *mailbox, const enum message *messages, size_t count);

/* Waits for the oldest message. */
enum message mailbox_take(struct mailbox *mailbox);

/* Waits until the receiver has handled every message and is back for more. */
void mailbox_settle(struct mailbox *mailbox);
