#include "scenario.h"

#include <heapsake.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "model/checked.h"

enum {
    REPLACEMENTS = 5,
    IDLE_MICROSECONDS = 20000
};

struct server {
    const struct options *options;
    struct output *output;
    struct inputs *history;
    struct snapshot *snapshot;
};

struct step {
    void (*run)(struct server *server);
    const char *phase;      /* that the step runs in, or null */
    const char *checkpoint; /* taken after the phase, so that its pause is not timed; or null */
};

/* Steps are called through pointers, so what they leave on the stack is below the frame that takes
 * the checkpoint, and no stale pointer counts as a reference. */
static void run_steps(struct server *server, const struct step *steps, size_t count)
{
    for (const struct step *step = steps; step < steps + count; step++) {
        if (step->phase)
            heapsake_phase_begin(step->phase);
        step->run(server);
        if (step->phase)
            heapsake_phase_end();
        if (step->checkpoint)
            heapsake_checkpoint(step->checkpoint);
    }
}

static void receive_fixture(struct server *server)
{
    const struct options *options = server->options;
    server->history = fixture_inputs(options->fixture, options->count, options->payload_bytes);
}

static void receive_one_of_each(struct server *server)
{
    server->history = fixture_one_of_each();
}

/* The old snapshot is alive until the new one is ready. */
static void capture(struct server *server)
{
    struct snapshot *old = server->snapshot;
    server->snapshot = snapshot_capture(server->options->variant, server->history);
    snapshot_free(old);
}

static void read_summary(struct server *server)
{
    output_add_summary(server->output, server->snapshot);
}

static void read_first_page(struct server *server)
{
    const char *error;
    char *page = snapshot_page(server->snapshot, "history", 1, &error);
    if (!page)
        errx(EXIT_FAILURE, "%s", error);
    free(page);
}

static void read_all_pages(struct server *server)
{
    output_add_pages(server->output, server->snapshot);
}

static void replace(struct server *server)
{
    for (int i = 0; i < REPLACEMENTS; i++)
        capture(server);
}

static void evict_history(struct server *server)
{
    inputs_release(server->history);
    server->history = NULL;
}

static void idle(struct server *server)
{
    (void)server;
    usleep(IDLE_MICROSECONDS);
}

static void clear(struct server *server)
{
    snapshot_free(server->snapshot);
    server->snapshot = NULL;
}

void scenario_benchmark(const struct options *options, struct output *output)
{
    static const struct step steps[] = {
        {receive_fixture, NULL, NULL},
        {capture, "capture", "captured"},
        {read_summary, "summary", NULL},
        {read_first_page, "first_page", NULL},
        {read_all_pages, "all_pages", NULL},
        {replace, "replacement", NULL},
        {evict_history, "history_eviction_collection", "evicted"},
        {idle, "idle_retention", NULL},
        {clear, "context_clear", "cleared"},
    };
    run_steps(&(struct server){.options = options, .output = output}, steps, COUNT_OF(steps));
}

static void *produce(void *server)
{
    static const struct step steps[] = {
        {receive_one_of_each, NULL, NULL},
        {capture, "capture", "captured"},
        {evict_history, "history_eviction_collection", NULL},
    };
    pthread_setname_np(pthread_self(), "producer");
    run_steps(server, steps, COUNT_OF(steps));
    return NULL;
}

static void run_producer(struct server *server)
{
    pthread_t producer;
    int error = pthread_create(&producer, NULL, produce, server);
    if (error)
        errx(EXIT_FAILURE, "cannot start the producer: %s", strerror(error));
    pthread_join(producer, NULL);
}

void scenario_retention(const struct options *options, struct output *output)
{
    static const struct step steps[] = {
        {run_producer, NULL, "evicted"},
        {read_summary, "summary", NULL},
        {read_all_pages, "all_pages", NULL},
        {clear, "context_clear", "cleared"},
    };
    run_steps(&(struct server){.options = options, .output = output}, steps, COUNT_OF(steps));
}
