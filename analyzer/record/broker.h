/* The recorder's side of format/broker.h. It answers on a thread of its own, since a process waits
 * for each answer. Any user can send to it, so it opens a new file only for a process of the run,
 * and an old one only for the image that has its key. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "format/broker.h"

struct broker {
    struct broker_ticket ticket;
    pid_t attached; /* the one process that it serves; or 0 for all our descendants */
    int socket, folder;
    pthread_t thread;
    bool started;
    _Atomic bool stopping;
    _Atomic bool has_served; /* some process could not open its file by itself */
};

/* Makes the socket, in the network namespace of an attached process. Returns 0 or an errno; after
 * a failure the other functions do nothing. */
int broker_open(struct broker *broker, pid_t attached);

/* VARIABLE_RECORDER as NAME=VALUE, which the caller frees. */
char *broker_variable(const struct broker *broker);

/* Every signal that the caller takes must be blocked. Requests that came earlier have waited. */
void broker_start(struct broker *broker, const char *spool);

void broker_close(struct broker *broker);
