/* usage: marathon ROUNDS
 * A server whose heap stays level while phases, threads and checkpoints come and go. Its blocks and
 * mappings outlive the phases that made them, and some are lost before the end. */
#include <heapsake.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    SLOTS = 97,
    BATCH = 700,
    PAGE = 4096
};

static void *slots[SLOTS];
static char *mapping;
static pthread_attr_t small_stack; /* which a checkpoint scans quickly */

static void *replace(void *number)
{
    size_t round = (size_t)number;
    heapsake_owner_push(round % 3 ? "cache" : "queue");
    free(slots[round * round % SLOTS]);
    slots[round * round % SLOTS] = malloc(round % 501);
    heapsake_owner_pop();
    return NULL;
}

static void serve(size_t round)
{
    pthread_t thread;
    heapsake_phase_begin("request");
    if (round % 5)
        replace((void *)round);
    else if (pthread_create(&thread, &small_stack, replace, (void *)round) ||
             pthread_join(thread, NULL))
        abort();
    if (round % 150 == 0) {
        if (mapping)
            munmap(mapping, PAGE);
        mapping = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    }
    if (round % 100 == 0)
        heapsake_checkpoint("look");
    heapsake_phase_end();
}

int main(int argc, char **argv)
{
    size_t rounds = strtoul(argv[argc - 1], NULL, 10);
    pthread_attr_init(&small_stack);
    pthread_attr_setstacksize(&small_stack, 128 << 10);
    void *early = malloc(12345);
    heapsake_phase_begin("all");
    for (size_t round = 0; round < rounds;) {
        heapsake_phase_begin("batch");
        void *buffer = malloc(5000);
        for (size_t i = 0; i < BATCH && round < rounds; i++)
            serve(round++);
        free(buffer);
        heapsake_phase_end();
    }
    free(early);
    heapsake_phase_end();
    for (size_t i = 0; i < SLOTS; i++)
        slots[i] = NULL;
    return 0;
}
