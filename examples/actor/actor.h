/* A long-lived thread, named `actor`, that holds a history and a snapshot of it. It handles each
 * message in a phase of that name. Other threads touch only its mailbox. */
#pragma once

#include "mailbox.h"
#include "snapshot/model/snapshot.h"

struct actor {
    struct mailbox mailbox;
    pthread_t thread;
    const struct variant *variant;
    struct inputs *history;
    struct snapshot *snapshot;
};

void actor_start(struct actor *actor, const struct variant *variant);

/* Tells the actor to stop, and waits until its thread has ended. */
void actor_stop(struct actor *actor);
