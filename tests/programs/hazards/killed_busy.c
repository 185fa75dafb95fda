/* Kills itself while three threads are allocating, once each has done so 20,000 times. */
#include <limits.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>

#include "expect.h"

enum {
    THREADS = 3
};

static sem_t under_way;

static void *work(void *unused)
{
    churn(20000, 24);
    sem_post(&under_way);
    churn(LONG_MAX, 24);
    return unused;
}

int main(void)
{
    pthread_t thread;
    sem_init(&under_way, 0, 0);
    for (int i = 0; i < THREADS; i++)
        EXPECT(pthread_create(&thread, NULL, work, NULL) == 0);
    for (int i = 0; i < THREADS; i++)
        sem_wait(&under_way);
    return raise(SIGKILL);
}
