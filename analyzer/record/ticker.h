/* A thread that does one small thing at a steady pace. The recorder's main thread cannot: reading a
 * large program's debug info can take it a minute, and a slow disk or pipe can hold it up. */
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdint.h>

struct ticker {
    void (*tick)(void *context);
    void *context;
    uint64_t interval_ns;
    pthread_t thread;
    bool is_running;
    sem_t stopped;
};

/* The first tick comes at once. If the system gives no thread, there are none. */
void ticker_start(struct ticker *ticker, uint64_t interval_ns, void (*tick)(void *context),
                  void *context);
void ticker_stop(struct ticker *ticker);

/* Starts a thread that takes no signal but its own faults. Returns 0 or an errno. */
int thread_start(pthread_t *thread, void *(*run)(void *), void *argument);
