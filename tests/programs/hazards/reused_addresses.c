/* Threads swap blocks through shared slots, so that what one frees another soon gets. Prints the
 * blocks and bytes that were allocated, the bytes left, and how many addresses changed hands.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

#include "expect.h"
#include "heapsake.h"

enum {
    THREADS = 4,
    SLOTS = 8,
    ROUNDS = 40000,
    TURN = 500
};

struct block {
    size_t size;
};

static struct block *_Atomic slots[SLOTS];
static _Atomic size_t allocations, allocated_bytes, handovers;
static struct {
    _Atomic uintptr_t address;
    const void *_Atomic thread;
} last_taken[1021];
static pthread_barrier_t in_step;

static struct block *count(struct block *block, size_t size, const void *thread)
{
    block->size = size;
    allocations++;
    allocated_bytes += size;
    size_t index = (uintptr_t)block % (sizeof last_taken / sizeof *last_taken);
    uintptr_t address = atomic_exchange(&last_taken[index].address, (uintptr_t)block);
    handovers +=
        atomic_exchange(&last_taken[index].thread, thread) != thread && address == (uintptr_t)block;
    return block;
}

static void *swap_blocks(void *seed)
{
    unsigned state = (uintptr_t)seed;
    heapsake_owner_push("swapped");
    for (int i = 0; i < ROUNDS; i++) {
        if (i % TURN == 0)
            pthread_barrier_wait(&in_step);
        size_t size = (size_t)16 << rand_r(&state) % 8;
        struct block *old = atomic_exchange(&slots[rand_r(&state) % SLOTS], NULL);
        if (i % 2) {
            free(old);
            old = NULL;
        }
        struct block *block = count(old ? realloc(old, size) : malloc(size), size, seed);
        free(atomic_exchange(&slots[rand_r(&state) % SLOTS], block));
    }
    heapsake_owner_pop();
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    pthread_barrier_init(&in_step, NULL, THREADS);
    for (uintptr_t i = 0; i < THREADS; i++)
        EXPECT(pthread_create(&threads[i], NULL, swap_blocks, (void *)(i + 1)) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    size_t left = 0;
    for (int i = 0; i < SLOTS; i++)
        left += slots[i] ? slots[i]->size : 0;
    SAY("%zu %zu %zu %zu\n", allocations, allocated_bytes, left, handovers);
    return 0;
}
