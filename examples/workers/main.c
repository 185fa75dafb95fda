/* Starts three workers and holds them when they are ready, lets them work and holds them when they
 * are done, and stops them. `measure` takes what a worker costs from the edges of those phases. */
#include <ctype.h>
#include <err.h>
#include <getopt.h>
#include <heapsake.h>
#include <stdio.h>
#include <stdlib.h>

#include "worker.h"

enum {
    WORKERS = 3,
    USUAL_RECORDS = 20000,
    RECORDS_MAX = 10000000,
    EXIT_USAGE = 2
};

static const char usage[] =
    "usage: workers [--processes] [--records N | FILE...]\n"
    "\n"
    "Three threads, or processes, each parse a JSON list of objects and index it by \"name\".\n"
    "They take the FILEs in turn, or else make up a text of N records (20000).\n"
    "Exits with 0 only if every worker reached the end.\n";

static unsigned long parse_records(const char *text)
{
    char *end;
    unsigned long records = strtoul(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || records > RECORDS_MAX)
        errx(EXIT_USAGE, "--records is a whole number up to %d, not '%s'", RECORDS_MAX, text);
    return records;
}

static void parse_options(int argc, char **argv, struct worker workers[WORKERS])
{
    static const struct option known_options[] = {
        {"processes", no_argument, NULL, 'p'},
        {"records", required_argument, NULL, 'r'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    struct worker model = {.job.made_up_records = USUAL_RECORDS};
    for (int option; (option = getopt_long(argc, argv, "h", known_options, NULL)) != -1;) {
        if (option == 'h') {
            fputs(usage, stdout);
            exit(EXIT_SUCCESS);
        }
        if (option == 'p')
            model.is_process = true;
        else if (option == 'r')
            model.job.made_up_records = parse_records(optarg);
        else
            errx(EXIT_USAGE, "see --help");
    }
    int files = argc - optind;
    if (files > WORKERS)
        errx(EXIT_USAGE, "there are more files than the %d workers", WORKERS);
    for (int i = 0; i < WORKERS; i++) {
        workers[i] = model;
        workers[i].job.path = files ? argv[optind + i % files] : NULL;
    }
}

static void release_all(const struct worker workers[WORKERS])
{
    for (int i = 0; i < WORKERS; i++)
        worker_release(&workers[i]);
}

static void await_all(const struct worker workers[WORKERS])
{
    int holding = 0;
    for (int i = 0; i < WORKERS; i++)
        holding += worker_await(&workers[i]);
    heapsake_counter("workers", holding);
}

int main(int argc, char **argv)
{
    struct worker workers[WORKERS];
    parse_options(argc, argv, workers);
    heapsake_label("name", workers[0].is_process ? "WorkerProcess" : "WorkerThread");

    heapsake_phase_begin("start");
    for (int i = 0; i < WORKERS; i++)
        worker_start(&workers[i]);
    await_all(workers);
    heapsake_phase_end();

    heapsake_phase_begin("work");
    release_all(workers);
    await_all(workers);
    heapsake_phase_end();

    heapsake_phase_begin("stop");
    release_all(workers);
    int status = EXIT_SUCCESS;
    for (int i = 0; i < WORKERS; i++) {
        if (!worker_join(&workers[i])) {
            warnx("worker %d did not reach the end", i + 1);
            status = EXIT_FAILURE;
        }
    }
    heapsake_phase_end();
    return status;
}
