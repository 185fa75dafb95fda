#include "mailbox.h"

#include <heapsake.h>

#include "snapshot/model/checked.h"

struct envelope {
    STAILQ_ENTRY(envelope) link;
    enum message message;
};

void mailbox_init(struct mailbox *mailbox)
{
    *mailbox =
        (struct mailbox){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    STAILQ_INIT(&mailbox->queue);
}

void mailbox_destroy(struct mailbox *mailbox)
{
    pthread_cond_destroy(&mailbox->changed);
    pthread_mutex_destroy(&mailbox->lock);
}

static void change_length(struct mailbox *mailbox, int64_t change)
{
    mailbox->length += change;
    heapsake_counter("queue_length", mailbox->length);
}

void mailbox_post(struct mailbox *mailbox, const enum message *messages, size_t count)
{
    pthread_mutex_lock(&mailbox->lock);
    heapsake_owner_push("mailbox");
    for (size_t i = 0; i < count; i++) {
        struct envelope *envelope = checked(calloc(1, sizeof *envelope));
        envelope->message = messages[i];
        STAILQ_INSERT_TAIL(&mailbox->queue, envelope, link);
        change_length(mailbox, 1);
    }
    heapsake_owner_pop();
    pthread_cond_broadcast(&mailbox->changed);
    pthread_mutex_unlock(&mailbox->lock);
}

enum message mailbox_take(struct mailbox *mailbox)
{
    pthread_mutex_lock(&mailbox->lock);
    mailbox->receiver_waits = true;
    pthread_cond_broadcast(&mailbox->changed);
    while (STAILQ_EMPTY(&mailbox->queue))
        pthread_cond_wait(&mailbox->changed, &mailbox->lock);
    mailbox->receiver_waits = false;

    struct envelope *envelope = STAILQ_FIRST(&mailbox->queue);
    enum message message = envelope->message;
    STAILQ_REMOVE_HEAD(&mailbox->queue, link);
    free(envelope);
    change_length(mailbox, -1);
    pthread_mutex_unlock(&mailbox->lock);
    return message;
}

void mailbox_settle(struct mailbox *mailbox)
{
    pthread_mutex_lock(&mailbox->lock);
    while (!STAILQ_EMPTY(&mailbox->queue) || !mailbox->receiver_waits)
        pthread_cond_wait(&mailbox->changed, &mailbox->lock);
    pthread_mutex_unlock(&mailbox->lock);
}
