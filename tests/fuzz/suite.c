/* A suite file: the commands that it would run, which are not run, and its figures of the stored
 * trace. */
#include "bench/line.h"
#include "harness.h"
#include "output/report.h"

static void measure(const struct suite *suite, json_object *fixture)
{
    static json_object *report;
    const struct process *process = run_main_process(stored_run(), NULL);
    report = report ?: report_process_json(stored_run(), process);

    CLEANUP(word_list_free) word_list command = suite_command(suite, NULL, fixture);
    free(describe_fixture(fixture));
    JSON_MEMBERS (variable, suite->environment)
        free(suite_fill_in(json_object_get_string(lh_entry_v(variable)), fixture));
    json_print(nowhere(), results_metadata(suite, command.items), false);
    struct measurement measurement = {fixture, 1, "hash", process, report, NULL};
    json_print(nowhere(), results_line(suite, &measurement, &(struct error){0}), false);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CLEANUP(suite_free) struct suite suite = {.runs = 1};
    struct error error;
    if (suite_read(&suite, scratch_file("suite.json", data, size), &error) == 0)
        for (size_t i = 0; i < suite_fixture_count(&suite); i++)
            measure(&suite, suite_fixture(&suite, i));
    return 0;
}
