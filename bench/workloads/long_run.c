/* usage: long_run EVENTS LIVE THREADS [PHASE_EVENTS]
 *
 * Allocates and frees at random, as a server does, while a list of sessions slowly grows. With one
 * thread, every run has the same events. Its peak is early. With PHASE_EVENTS, each stretch of that
 * many is a phase, and the first has the peak. EVENTS of 0 is for as long as stdin is open. */
#include <heapsake.h>
#include <poll.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

enum {
    THREADS_MAX = 1000,
    SESSION_EVERY = 1 << 14,
    SPIKE_BYTES = 100 << 20
};

struct session {
    struct session *next;
    char name[56];
};

static uint64_t events, live, phase_events;
static struct session *sessions;
static pthread_barrier_t all_started;

static __attribute__((noinline)) void *read_request(size_t size)
{
    return malloc(size);
}

static __attribute__((noinline)) void *make_reply(size_t size)
{
    return malloc(size + 100);
}

static __attribute__((noinline)) void open_session(void)
{
    struct session *session = malloc(sizeof *session);
    session->next = sessions;
    sessions = session;
}

static int is_input_open(void)
{
    return poll(&(struct pollfd){0, POLLIN, 0}, 1, 1) <= 0;
}

static void *serve(void *number)
{
    void **blocks = calloc(live, sizeof *blocks);
    uint64_t state = (uintptr_t)number + 1;
    pthread_barrier_wait(&all_started);
    for (uint64_t done = 0; events ? done < events : done % SESSION_EVERY || is_input_open();
         done += 2) {
        if (!number && phase_events && done % phase_events == 0) {
            if (done)
                heapsake_phase_end();
            heapsake_phase_begin("request");
        }
        if (!number && done == 2)
            free(read_request(SPIKE_BYTES));
        if (!number && done % SESSION_EVERY == 0)
            open_session();
        state = state * 6364136223846793005U + 1442695040888963407U;
        void **slot = &blocks[(state >> 33) % live];
        free(*slot);
        *slot = (state >> 20 & 3 ? read_request : make_reply)((state >> 24) % 400);
    }
    if (!number && phase_events)
        heapsake_phase_end();
    for (uint64_t i = 0; i < live; i++)
        free(blocks[i]);
    free(blocks);
    return NULL;
}

int main(int argc, char **argv)
{
    size_t count = strtoul(argv[3], NULL, 10);
    events = strtoull(argv[1], NULL, 10) / count;
    live = strtoull(argv[2], NULL, 10) / count;
    phase_events = argc > 4 ? strtoull(argv[4], NULL, 10) : 0;
    pthread_t threads[THREADS_MAX];
    pthread_barrier_init(&all_started, NULL, count);
    for (size_t i = 1; i < count; i++)
        pthread_create(&threads[i], NULL, serve, (void *)i);
    serve(NULL);
    for (size_t i = 1; i < count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
