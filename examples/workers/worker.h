/* A worker, as a thread or a process. It is steered through a socket either way, so one that fails
 * or is killed shows as the end of the stream and never leaves the others waiting. */
#pragma once

#include <pthread.h>
#include <sys/types.h>

#include "job.h"

struct worker {
    struct job job;
    bool is_process;
    int socket, own_socket; /* the starter's end, and the worker's */
    pid_t pid;
    pthread_t thread;
};

/* The worker gets ready and pauses. After one release it works and pauses; after two it ends.
 * Start them in the phase `start`, and release them first in the phase `work`. */
void worker_start(struct worker *worker);
void worker_release(const struct worker *worker);

/* Waits until the worker pauses. False if it has ended instead. */
bool worker_await(const struct worker *worker);

/* Waits for its end. True if it ended normally, after the second release. */
bool worker_join(const struct worker *worker);
