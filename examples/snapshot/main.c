/* A server that keeps a snapshot of its last request, with and without a retention bug that no leak
 * checker reports. docs/examples.md says what a trace of it shows. */
#include <err.h>
#include <heapsake.h>
#include <stdlib.h>

#include "scenario.h"

static void label_number(const char *key, size_t number)
{
    char text[24];
    snprintf(text, sizeof text, "%zu", number);
    heapsake_label(key, text);
}

static void label_run(const struct options *options)
{
    heapsake_label("variant", options->variant->name);
    if (options->retention_test) {
        heapsake_label("fixture", "retention-test");
        return;
    }
    heapsake_label("fixture", options->fixture->name);
    label_number("count", options->count);
    label_number("payload_bytes", options->payload_bytes);
}

static void print_page(const struct options *options)
{
    struct snapshot *snapshot = NULL;
    if (!options->no_request) {
        struct inputs *inputs =
            fixture_inputs(options->fixture, options->count, options->payload_bytes);
        snapshot = snapshot_capture(options->variant, inputs);
        inputs_release(inputs);
    }
    const char *error;
    char *page = snapshot_page(snapshot, options->page_section, options->page_number, &error);
    snapshot_free(snapshot);
    if (!page)
        errx(EXIT_FAILURE, "%s", error);
    fputs(page, stdout);
    free(page);
}

static void run_scenario(const struct options *options)
{
    FILE *dump = options->dump_path ? fopen(options->dump_path, "w") : NULL;
    if (options->dump_path && !dump)
        err(EXIT_FAILURE, "cannot create %s", options->dump_path);

    struct output *output = output_new(dump);
    if (options->retention_test)
        scenario_retention(options, output);
    else
        scenario_benchmark(options, output);
    output_finish(output);

    if (dump && fclose(dump) != 0)
        err(EXIT_FAILURE, "cannot write %s", options->dump_path);
}

int main(int argc, char **argv)
{
    struct options options = options_parse(argc, argv);
    payload_register_sentinels();
    label_run(&options);
    if (options.page_section)
        print_page(&options);
    else
        run_scenario(&options);
    if (fflush(stdout) != 0 || ferror(stdout))
        err(EXIT_FAILURE, "cannot write the output");
    return EXIT_SUCCESS;
}
