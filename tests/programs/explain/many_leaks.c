/* More findings than a screen holds, and a loss that a checkpoint cannot be sure of. */
#include <signal.h>

#include "../scan/cases.h"

static void *volatile last;
static sem_t started;

/* Forty functions, each of which loses a block. */
#define TEN(prefix) \
    LOSE(prefix##0) \
    LOSE(prefix##1) \
    LOSE(prefix##2) \
    LOSE(prefix##3) \
    LOSE(prefix##4) LOSE(prefix##5) LOSE(prefix##6) LOSE(prefix##7) LOSE(prefix##8) LOSE(prefix##9)
#define FORTY TEN(1) TEN(2) TEN(3) TEN(4)
#define LOSE(number) \
    static void lose_##number(void) \
    { \
        last = malloc((size_t)(number)*2000); \
    }
FORTY
#undef LOSE

static void *end_at_once(void *unused)
{
    sem_post(&started);
    return unused;
}

static void *block_signals(void *unused)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    sem_post(&started);
    pause();
    return unused;
}

static void start(void *(*routine)(void *))
{
    pthread_t thread;
    pthread_attr_t attributes;
    sem_init(&started, 0, 0);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 65536);
    REQUIRE(pthread_create(&thread, &attributes, routine, NULL) == 0);
    sem_wait(&started);
}

static void many(void)
{
    start(end_at_once);
#define LOSE(number) lose_##number();
    FORTY
    last = NULL;
    await_threads(0);
}

static void unstoppable(void)
{
    start(block_signals);
    lose_10();
    last = NULL;
}

MAIN(CASE(many), CASE(unstoppable))
