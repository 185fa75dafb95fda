/* usage: bookkeepers locked|racing STEPS
 *
 * Threads allocate, resize and free each other's blocks at full speed, and the program prints its
 * own count of that as JSON. Locked, the calls have one order, so it knows its peak as well. */
#include <heapsake.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    THREADS = 4,
    SLOTS = 16
};

static bool locked;
static int steps;
static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static pthread_barrier_t barrier;
static size_t *_Atomic slots[SLOTS]; /* a block starts with its size */
static _Atomic size_t allocations, allocated_bytes, frees, live_bytes, peak_bytes;

static size_t *resize(size_t *block, size_t size)
{
    frees += block != NULL;
    live_bytes += size - (block ? *block : 0);
    if (!size) {
        free(block);
        return NULL;
    }
    block = realloc(block, size);
    *block = size;
    allocations++;
    allocated_bytes += size;
    if (live_bytes > peak_bytes)
        peak_bytes = live_bytes;
    return block;
}

static void *work(void *first_seed)
{
    unsigned seed = (uintptr_t)first_seed;
    pthread_barrier_wait(&barrier);
    for (int step = 0; step < steps; step++) {
        size_t *_Atomic *slot = &slots[rand_r(&seed) % SLOTS];
        /* Beyond glibc's cache for each thread, an address goes straight to another thread. */
        size_t size = rand_r(&seed) % 3 ? sizeof size + rand_r(&seed) % 4000 : 0;
        if (locked)
            pthread_mutex_lock(&lock);
        resize(atomic_exchange(slot, resize(atomic_exchange(slot, NULL), size)), 0);
        if (locked)
            pthread_mutex_unlock(&lock);
    }
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    locked = strcmp(argv[1], "locked") == 0;
    steps = atoi(argv[2]);
    pthread_t threads[THREADS];
    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    for (uintptr_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, (void *)i);
    heapsake_phase_begin("work");
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    heapsake_phase_end();
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);

    printf("{\"allocations\": %zu, \"allocated_bytes\": %zu, \"frees\": %zu, "
           "\"retained_bytes\": %zu, \"peak_bytes\": %zu}\n",
           (size_t)allocations, (size_t)allocated_bytes, (size_t)frees, (size_t)live_bytes,
           (size_t)peak_bytes);
    return 0;
}
