/* A trace, and what the commands make of it. An input is a whole file, if it starts like one, or
 * else the entries of one frame: no mutation would get past zstd's checksum. */
#include <assert.h>
#include <fcntl.h>
#include <unistd.h>

#include "export/export.h"
#include "gate/starter.h"
#include "harness.h"
#include "output/checkpoint_json.h"
#include "output/comparison.h"
#include "output/findings_text.h"
#include "output/report.h"
#include "output/why.h"
#include "pack/packer.h"
#include "trace/writer.h"
#include "viewer/documents.h"

enum {
    TOP = 3
};

struct trial {
    const char *path;
    struct run run;
    struct history history;
    struct terminal terminal;
    struct error error;
};

static const char *write_trace(const uint8_t *data, size_t size)
{
    if (size >= TRACE_MAGIC_SIZE && memcmp(data, TRACE_MAGIC, TRACE_MAGIC_SIZE) == 0)
        return scratch_file("trace", data, size);
    const char *path = scratch_file("trace", "", 0);
    struct trace_writer writer;
    trace_writer_start(&writer, open(path, O_WRONLY | O_CLOEXEC), ZSTD_minCLevel());
    /* An entry of no type, to open the frame. */
    trace_writer_put(&writer, &(struct note){0});
    array_append(&writer.frame, data, size);
    bool written = trace_writer_flush(&writer);
    assert(written);
    close(writer.fd);
    trace_writer_free(&writer);
    return path;
}

static void report(struct trial *trial, const struct run *run, const filter *terms)
{
    struct report_options options = {.top = TOP, .terms = terms};
    report_text(&trial->terminal, run, &options);
    json_print(nowhere(), report_json(run, &options), false);
}

static void ask_why(struct trial *trial, struct inquiry inquiry)
{
    answer_list answers = {0};
    if (inquiry_answer(&inquiry, &trial->run, NULL, &answers, &trial->error) == 0) {
        why_text(&trial->terminal, &trial->run, &inquiry, &answers);
        json_print(nowhere(), why_json(&trial->run, &inquiry, &answers), false);
    }
    array_free(&answers);
}

static void show_differences(struct trial *trial)
{
    CLEANUP(json_writer_free) struct json_writer writer = {.run = &trial->run};
    ARRAY_EACH (process, &trial->run.processes) {
        ARRAY_EACH (checkpoint, &(*process)->checkpoints) {
            if (!checkpoint->difference.since)
                continue;
            CLEANUP(json_release) json_object *object = json_new_object();
            json_add_difference(&writer, object, *process, checkpoint);
            print_difference(&trial->terminal, &trial->run, *process, checkpoint);
        }
    }
}

static void view(struct trial *trial, const filter *terms)
{
    struct range whole = {0, run_duration(&trial->run)};
    json_print(nowhere(), view_document(&trial->history, terms, whole, &trial->error), false);
}

static void export_as(struct trial *trial, const struct export_format *format)
{
    CLEANUP(run_free) struct run run;
    struct export export = {nowhere(), &run, .metric = METRIC_INUSE_SPACE};
    struct observer observer = {format->hear, &export, .wants_blocks = true};
    struct replay_options options = {.question.top = 1, .observer = &observer};
    if (run_load(&run, trial->path, &options, &trial->error) == 0 && run.processes.count)
        format->finish(&export);
}

/* The rules are broken at once, so that a second replay looks for what is to blame. */
static void check(struct trial *trial)
{
    static const char *const rules[][2] = {
        {"no-leaks", NULL}, {"max-peak", "1"}, {"max-retained", "load=1"}, {"wiped", "secret"}};
    CLEANUP(policy_free) struct policy policy = {0};
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        policy_add_option(&policy, rules[i][0], rules[i][1], &trial->error);
    assert(policy.rules.count == COUNT_OF(rules));

    CLEANUP(run_free) struct run run = {0};
    CLEANUP(judgement_free) struct judgement judgement;
    struct replay_options options = {.question.top = TOP};
    judge(&judgement, &trial->run, &policy, NULL);
    if (judgement_ask(&judgement, &options) &&
        run_load(&run, trial->path, &options, &trial->error) == 0) {
        judgement_free(&judgement);
        judge(&judgement, &run, &policy, NULL);
    }
    judgement_take_answers(&judgement, &options);
    probes_free(&options.probes);
    print_verdict(&judgement);
    json_print(nowhere(), starter_policy(&trial->run, NULL, 20, &trial->error), false);
}

static void compare(struct trial *trial, const struct run *candidate)
{
    const struct run runs[SIDES] = {trial->run, *candidate};
    const struct process *processes[SIDES] = {run_main_process(&runs[BASELINE], NULL),
                                              run_main_process(&runs[CANDIDATE], NULL)};
    if (!processes[BASELINE] || !processes[CANDIDATE])
        return;
    CLEANUP(comparison_free) struct comparison comparison = {0};
    compare_traces(&comparison, runs, processes);
    comparison_text(&trial->terminal, &comparison, TOP);
    json_print(nowhere(), trace_comparison_json(&comparison, runs, TOP), false);
}

static void pack(struct trial *trial)
{
    const char *path = scratch_file("packed", "", 0);
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    CLEANUP(run_free) struct run run = {0};
    struct replay_options options = {.question = {TOP, .site = "main"}};
    if (pack_trace(trial->path, &trial->run, fd, NULL, &trial->error) == 0 &&
        run_load(&run, path, &options, &trial->error) == 0)
        compare(trial, &run);
    close(fd);
}

static void report_all(struct trial *trial)
{
    report(trial, &trial->run, &(filter){0});
}

static void explain(struct trial *trial)
{
    ask_why(trial, (struct inquiry){.leaks = true, .question.top = TOP});
    ask_why(trial, (struct inquiry){"secret", .question.top = TOP});
    show_differences(trial);
}

static void view_all(struct trial *trial)
{
    json_print(nowhere(), run_document(&trial->run, TOP), false);
    view(trial, &(filter){0});
}

static void filter_and_report(struct trial *trial)
{
    filter terms = {0};
    filter_add(&terms, FILTER_SIZE, "20..", &trial->error);
    filter_add(&terms, FILTER_HIDE, "main", &trial->error);
    assert(terms.count == 2);
    view(trial, &terms);

    CLEANUP(choice_free) struct choice choice;
    int result = choice_make(&choice, &trial->history, &terms, &trial->error);
    assert(result == 0);
    CLEANUP(sieve_free) struct sieve sieve = choice_sieve(&choice);
    CLEANUP(run_free) struct run run;
    struct replay_options options = {.question.top = 1, .sieve = &sieve};
    result = run_load(&run, trial->path, &options, &trial->error);
    assert(result == 0);
    report(trial, &run, &terms);
    array_free(&terms);
}

/* For speed, an input's size picks one errand. HEAPSAKE_FUZZ_ALL asks for all of them. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static void (*const errands[])(struct trial *) = {report_all,        explain, view_all,
                                                      filter_and_report, check,   pack};
    static const struct export_format *const formats[] = {&pprof_format,  &folded_format,
                                                          &massif_format, &trace_event_format,
                                                          &csv_format,    &otlp_format};
    const size_t count = COUNT_OF(errands) + COUNT_OF(formats);
    struct trial trial = {write_trace(data, size), .terminal = narrow_terminal()};
    struct replay_options options = {.question.top = TOP};
    if (history_load(&trial.history, &trial.run, trial.path, options, &trial.error) < 0)
        return 0;
    for (size_t i = 0; i < count; i++) {
        if (i != size % count && !getenv("HEAPSAKE_FUZZ_ALL"))
            continue;
        if (i < COUNT_OF(errands))
            errands[i](&trial);
        else
            export_as(&trial, formats[i - COUNT_OF(errands)]);
    }
    history_free(&trial.history);
    run_free(&trial.run);
    return 0;
}
