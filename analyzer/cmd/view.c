#include <signal.h>

#include "cmd/filtering.h"
#include "viewer/server.h"

enum {
    HOLDERS_SHOWN = 20
};

static sigset_t endings;

static void wait_for_ending(const char *url)
{
    printf("Until you interrupt it, the trace is at %s\n", url);
    if (fflush(stdout) == 0)
        sigwait(&endings, &(int){0});
}

static int run(int argc, char **argv)
{
    size_t port = 0, top = HOLDERS_SHOWN;
    const struct command_option options[] = {{"port", .count = &port}, {"top", .count = &top}, {0}};
    parse_options(argc, argv, options, false);
    if (port > UINT16_MAX)
        wrong_usage("--port takes a number up to %d, not %zu", UINT16_MAX, port);
    const char *path = trace_operand(argc, argv);
    if (server_missing)
        give_up("%s", server_missing);

    CLEANUP(run_free) struct run replayed;
    CLEANUP(history_free) struct history history;
    load_history(&history, &replayed, path,
                 (struct replay_options){progress_of_reading,
                                         .question = {top, .extras = EXTRA_HOLDERS | EXTRA_GROWTH}},
                 false);

    /* Block these before the server's thread starts, so that only sigwait receives them. */
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    sigprocmask(SIG_BLOCK, &endings, NULL);

    struct error error;
    if (serve(&history, top, port, wait_for_ending, &error) < 0)
        give_up("%s", error.message);
    return STATUS_FINE;
}

const struct command view_cmd = {
    "view", "explore a trace in the browser",
    "usage: heapsake view TRACE [OPTION]...\n"
    "\n"
    "Serves a page with a timeline, filters, a flame graph, tables and holders, and prints its "
    "URL.\n"
    "Only this machine can reach it, and only with the token in that URL.\n"
    "\n"
    "  --port N  listen on this port (any that is free)\n"
    "  --top N   how many entries in each list of a checkpoint (20); 0 shows all\n",
    "  heapsake view run.trace --port 8080\n", run};
