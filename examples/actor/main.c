/* Takes a long-lived worker through capture, eviction, idling, clearing and stopping, with a
 * checkpoint after each. docs/examples.md says what a trace of it shows. */
#include <getopt.h>
#include <heapsake.h>
#include <stdio.h>

#include "actor.h"
#include "snapshot/model/checked.h"

enum {
    EXIT_USAGE = 2
};

static const char usage[] =
    "usage: actor [--variant fixed|retaining]\n"
    "\n"
    "Tells a worker thread to capture a request, evict its history, idle, clear and stop.\n"
    "Run it under `heapsake record` to see what it holds after each. The default is fixed.\n";

static const struct {
    enum message message;
    const char *checkpoint;
    bool reads_page;
} script[] = {
    {MESSAGE_CAPTURE, "captured", true},
    {MESSAGE_EVICT, "evicted", true},
    {MESSAGE_IDLE, "idled", false},
    {MESSAGE_CLEAR, "cleared", true},
};

static const struct variant *parse_options(int argc, char **argv)
{
    static const struct option known_options[] = {
        {"variant", required_argument, NULL, 'v'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    const struct variant *variant = &variant_fixed;
    for (int option; (option = getopt_long(argc, argv, "h", known_options, NULL)) != -1;) {
        if (option == 'h') {
            fputs(usage, stdout);
            exit(EXIT_SUCCESS);
        }
        if (option != 'v')
            errx(EXIT_USAGE, "see --help");
        variant = variant_find(optarg);
        if (!variant)
            errx(EXIT_USAGE, "--variant is retaining or fixed, not '%s'", optarg);
    }
    if (optind < argc)
        errx(EXIT_USAGE, "unexpected argument '%s'; see --help", argv[optind]);
    return variant;
}

int main(int argc, char **argv)
{
    const struct variant *variant = parse_options(argc, argv);
    payload_register_sentinels();
    heapsake_label("variant", variant->name);

    /* Unbuffered, so that no buffer appears between checkpoints and outlives the clear. */
    setvbuf(stdout, NULL, _IONBF, 0);

    static struct actor actor;
    actor_start(&actor, variant);
    mailbox_settle(&actor.mailbox);
    heapsake_checkpoint("started");

    for (size_t i = 0; i < COUNT_OF(script); i++) {
        enum message messages[] = {script[i].message, MESSAGE_READ_PAGE};
        mailbox_post(&actor.mailbox, messages, script[i].reads_page ? 2 : 1);
        mailbox_settle(&actor.mailbox);
        heapsake_checkpoint(script[i].checkpoint);
    }

    actor_stop(&actor);
    heapsake_checkpoint("stopped");
    return EXIT_SUCCESS;
}
