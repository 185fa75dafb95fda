/* Forks while other threads allocate. Each child frees what it finds in their slots. */
#include <pthread.h>
#include <stdatomic.h>

#include "expect.h"
#include "heapsake.h"

enum {
    THREADS = 3,
    SLOTS = 16,
    FORKS = 20,
    ROUNDS_PER_FORK = 2000
};

static void *_Atomic slots[THREADS][SLOTS];
static pthread_barrier_t start;

static void *refill(void *own_slots)
{
    void *_Atomic *own = own_slots;
    heapsake_owner_push("worker");
    for (int i = 0; i < FORKS * ROUNDS_PER_FORK; i++) {
        if (i % ROUNDS_PER_FORK == ROUNDS_PER_FORK / 10)
            pthread_barrier_wait(&start);
        free(atomic_exchange(&own[i % SLOTS], malloc(1000)));
    }
    heapsake_owner_pop();
    return NULL;
}

static void empty_slots(void)
{
    for (int thread = 0; thread < THREADS; thread++)
        for (int slot = 0; slot < SLOTS; slot++)
            free(slots[thread][slot]);
}

static void *in_child(void)
{
    return malloc(55);
}

int main(void)
{
    pthread_t threads[THREADS];
    pthread_barrier_init(&start, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++)
        EXPECT(pthread_create(&threads[i], NULL, refill, (void *)slots[i]) == 0);
    for (int i = 0; i < FORKS; i++) {
        pthread_barrier_wait(&start);
        pid_t child = fork();
        if (child == 0) {
            empty_slots();
            _exit(in_child() ? 0 : 1);
        }
        expect_exit(child, 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    empty_slots();
    return 0;
}
