#include "record/ticker.h"

#include <signal.h>

#include "base/now.h"

int thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
    sigset_t all, before;
    sigfillset(&all);
    sigdelset(&all,
              SIGBUS); /* A fault that is blocked kills, and the spool has a handler for it. */
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

static void *keep_ticking(void *context)
{
    struct ticker *ticker = context;
    struct timespec due;
    do {
        ticker->tick(ticker->context);
        uint64_t next = now_ns() + ticker->interval_ns;
        due = (struct timespec){(time_t)(next / 1000000000), (long)(next % 1000000000)};
    } while (sem_clockwait(&ticker->stopped, CLOCK_MONOTONIC, &due) != 0);
    return NULL;
}

void ticker_start(struct ticker *ticker, uint64_t interval_ns, void (*tick)(void *context),
                  void *context)
{
    *ticker = (struct ticker){tick, context, .interval_ns = interval_ns};
    sem_init(&ticker->stopped, 0, 0);
    ticker->is_running = thread_start(&ticker->thread, keep_ticking, ticker) == 0;
}

void ticker_stop(struct ticker *ticker)
{
    sem_post(&ticker->stopped);
    if (ticker->is_running)
        pthread_join(ticker->thread, NULL);
    sem_destroy(&ticker->stopped);
}
