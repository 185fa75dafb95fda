#include <signal.h>

#include "cmd/command.h"
#include "cmd/page_input.h"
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
    /* The server first finishes what it is making, unless a second interrupt comes. */
    pthread_sigmask(SIG_UNBLOCK, &endings, NULL);
}

static int run(int argc, char **argv)
{
    size_t port = 0;
    struct page_source wanted = {.top = HOLDERS_SHOWN, .served = true};
    const struct command_option options[] = {{"port", .count = &port},
                                             {"top", .count = &wanted.top},
                                             {"base", .text = &wanted.base_path},
                                             {0}};
    parse_options(argc, argv, options, false);
    if (port > UINT16_MAX)
        wrong_usage("--port takes a number up to %d, not %zu", UINT16_MAX, port);
    wanted.path = trace_operand(argc, argv);
    if (server_missing)
        give_up("%s", server_missing);

    CLEANUP(page_input_free) struct page_input input;
    page_input_load(&input, wanted, 0);

    /* Block these before the server's thread starts, so that only sigwait receives them. */
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    sigprocmask(SIG_BLOCK, &endings, NULL);

    struct error error;
    if (serve(&input.source, port, wait_for_ending, &error) < 0)
        give_up("%s", error.message);
    return STATUS_FINE;
}

const struct command view_cmd = {
    "view", "explore a trace in the browser",
    "usage: heapsake view TRACE [OPTION]...\n"
    "\n"
    "Serves a page with findings, a timeline, filters, flame graphs, tables and holders, and\n"
    "prints its URL. Only this machine can reach it, and only with the token in that URL.\n"
    "\n"
    "  --base TRACE  " BASE_HELP "  --port N      listen on this port (any that is free)\n"
    "  --top N       how many entries in each list of a checkpoint (20); 0 shows all\n",
    "  heapsake view run.trace --port 8080\n", run};
