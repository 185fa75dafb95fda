/* A trace, and what the commands make of it. An input is a whole file, if it starts like one, or
 * else the entries of one frame: no mutation would get past zstd's checksum. */
#include <assert.h>
#include <fcntl.h>
#include <unistd.h>

#include "export/export.h"
#include "gate/starter.h"
#include "harness.h"
#include "output/comparison.h"
#include "output/explanation.h"
#include "output/heap_json.h"
#include "output/heap_text.h"
#include "output/report.h"
#include "output/why.h"
#include "pack/packer.h"
#include "trace/writer.h"
#include "viewer/checkpoint_document.h"

enum {
    TOP = 3
};

struct fuzz_case {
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

static void report(struct fuzz_case *test, const struct run *run, const filter *terms)
{
    struct report_options options = {.top = TOP, .terms = terms};
    report_text(&test->terminal, run, &options);
    json_print(nowhere(), report_json(run, &options), false);
}

static void ask_why(struct fuzz_case *test, struct inquiry inquiry)
{
    answer_list answers = {0};
    if (inquiry_answer(&inquiry, &test->run, NULL, &answers, &test->error) == 0) {
        why_text(&test->terminal, &test->run, &inquiry, &answers);
        json_print(nowhere(), why_json(&test->run, &inquiry, &answers), false);
    }
    array_free(&answers);
}

static void show_differences(struct fuzz_case *test)
{
    CLEANUP(json_writer_free) struct json_writer writer = {.run = &test->run};
    ARRAY_EACH (process, &test->run.processes) {
        ARRAY_EACH (checkpoint, &(*process)->checkpoints) {
            if (!checkpoint->difference.since)
                continue;
            CLEANUP(json_release) json_object *object = json_new_object();
            json_add_difference(&writer, object, *process, checkpoint);
            print_difference(&test->terminal, &test->run, *process, checkpoint);
        }
    }
}

static void view(struct fuzz_case *test, const filter *terms)
{
    struct range whole = {0, run_duration(&test->run)};
    json_print(nowhere(), view_document(&test->history, terms, whole, true, &test->error), false);
}

static void export_as(struct fuzz_case *test, const struct export_format *format)
{
    CLEANUP(run_free) struct run run;
    struct export export = {nowhere(), &run, .metric = METRIC_INUSE_SPACE};
    struct observer observer = {format->on_event, &export, .wants_blocks = true};
    struct replay_options options = {.question.top = 1, .observer = &observer};
    export.adds_dropped = test->run.dropped.max_bytes && format != &massif_format;
    if (run_load(&run, test->path, &options, &test->error) == 0 && run.processes.count)
        format->finish(&export);
}

/* The rules are broken at once, so that a second replay looks for what is to blame. */
static void check(struct fuzz_case *test)
{
    static const char *const rules[][2] = {
        {"no-leaks", NULL}, {"max-peak", "1"}, {"max-retained", "load=1"}, {"wiped", "secret"}};
    CLEANUP(policy_free) struct policy policy = {0};
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        policy_add_option(&policy, rules[i][0], rules[i][1], &test->error);
    assert(policy.rules.count == COUNT_OF(rules));

    CLEANUP(run_free) struct run run = {0};
    CLEANUP(judgement_free) struct judgement judgement;
    CLEANUP(blame_free) struct blame blame = {.options.question = question_for(&policy, TOP)};
    judge(&judgement, &test->run, &policy, NULL);
    if (judgement_ask(&judgement, &blame) &&
        run_load(&run, test->path, &blame.options, &test->error) == 0) {
        judgement_free(&judgement);
        judge(&judgement, &run, &policy, NULL);
    }
    judgement_take_answers(&judgement, &blame);
    print_verdict(&judgement);
    json_print(
        nowhere(),
        starter_policy(&test->run, (struct starter_options){.headroom.percent = 20}, &test->error),
        false);
}

static void compare(struct fuzz_case *test, const struct run *candidate)
{
    const struct run runs[SIDES] = {test->run, *candidate};
    const struct compared_trace traces[SIDES] = {
        {"baseline", &runs[BASELINE], run_main_process(&runs[BASELINE], NULL)},
        {"candidate", &runs[CANDIDATE], run_main_process(&runs[CANDIDATE], NULL)}};
    if (!traces[BASELINE].process || !traces[CANDIDATE].process)
        return;
    CLEANUP(comparison_free) struct comparison comparison = {0};
    comparison_doubt_traces(&comparison, traces, NULL);
    compare_traces(&comparison, traces);
    comparison_text(&test->terminal, &comparison, TOP);
    json_print(nowhere(), trace_comparison_json(&comparison, runs, TOP), false);
}

static void pack(struct fuzz_case *test)
{
    const char *path = scratch_file("packed", "", 0);
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    CLEANUP(run_free) struct run run = {0};
    struct replay_options options = {.question = {TOP, .type = "std::map<a::b, c>"}};
    filter_set(&options.question.blocks, FILTER_UNDER, "main");
    if (pack_trace(test->path, &test->run, fd, NULL, &test->error) == 0 &&
        run_load(&run, path, &options, &test->error) == 0)
        compare(test, &run);
    filter_free(&options.question.blocks);
    close(fd);
}

static void shorten(struct fuzz_case *test)
{
    const char *path = scratch_file("shortened", "", 0);
    struct shortening request = {test->path,
                                 open(path, O_WRONLY | O_CLOEXEC),
                                 .wanted_bytes = INT32_MAX,
                                 .most_bytes = INT32_MAX,
                                 .history = 2,
                                 .max_bytes = INT32_MAX};
    CLEANUP(run_free) struct run run = {0};
    if (trace_shorten(&request, &test->error) == 0 &&
        run_load(&run, path, &(struct replay_options){.question.top = TOP}, &test->error) == 0)
        report(test, &run, &(filter){0});
    close(request.fd);
}

static void report_all(struct fuzz_case *test)
{
    report(test, &test->run, &(filter){0});
}

static void ask(struct fuzz_case *test)
{
    ask_why(test, (struct inquiry){.leaks = true, .question.top = TOP});
    ask_why(test, (struct inquiry){"secret", .question.top = TOP});
    show_differences(test);
}

static void explain_all(struct fuzz_case *test)
{
    CLEANUP(explanation_free) struct explanation explanation;
    if (explain(&explanation, test->path, NULL, (struct replay_options){0}, &test->error) < 0)
        return;
    struct explanation_view view = {&explanation, "trace", .top = TOP};
    explanation_text(&test->terminal, &view);
    json_print(nowhere(), explanation_json(&view), false);
}

static void print_document(FILE *out, const char *name, json_object *document)
{
    (void)name;
    json_print(out, document, false);
}

static void view_all(struct fuzz_case *test)
{
    CLEANUP(run_free) struct run run;
    CLEANUP(history_free) struct history history;
    struct replay_options options = {.question = page_question(TOP)};
    if (history_load(&history, &run, test->path, options, false, &test->error) < 0)
        return;
    struct page_source source = {&history, test->path, .base = &test->history,
                                 .base_path = test->path, .top = TOP};
    put_checkpoint_documents(nowhere(), &source, print_document);
    json_print(nowhere(), run_document(&source), false);
    for (const struct tab_document *each = tab_documents; each->name; each++)
        json_print(nowhere(), each->make(&source), false);
    view(test, &(filter){0});
}

static void filter_and_report(struct fuzz_case *test)
{
    filter terms = {0};
    filter_add(&terms, FILTER_SIZE, "20..", &test->error);
    filter_add(&terms, FILTER_HIDE, "main", &test->error);
    assert(terms.count == 2);
    view(test, &terms);

    CLEANUP(selection_free) struct selection selection;
    int result = selection_make(&selection, &test->history, &terms, &test->error);
    assert(result == 0);
    struct block_mask mask = selection_mask(&selection);
    CLEANUP(run_free) struct run run;
    struct replay_options options = {.question.top = 1, .mask = &mask};
    result = run_load(&run, test->path, &options, &test->error);
    assert(result == 0);
    report(test, &run, &terms);
    array_free(&mask.taken);
    array_free(&terms);
}

/* For speed, an input's size picks one action. HEAPSAKE_FUZZ_ALL asks for all of them. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static void (*const actions[])(struct fuzz_case *) = {
        report_all, ask, explain_all, view_all, filter_and_report, check, pack, shorten};
    static const struct export_format *const formats[] = {&pprof_format,  &folded_format,
                                                          &massif_format, &trace_event_format,
                                                          &csv_format,    &otlp_format};
    const size_t count = COUNT_OF(actions) + COUNT_OF(formats);
    struct fuzz_case test = {write_trace(data, size), .terminal = narrow_terminal()};
    struct replay_options options = {.question = {TOP, .extras = EXTRA_ALL | EXTRA_LOST_GRAPH}};
    if (history_load(&test.history, &test.run, test.path, options, true, &test.error) < 0)
        return 0;
    for (size_t i = 0; i < count; i++) {
        if (i != size % count && !getenv("HEAPSAKE_FUZZ_ALL"))
            continue;
        if (i < COUNT_OF(actions))
            actions[i](&test);
        else
            export_as(&test, formats[i - COUNT_OF(actions)]);
    }
    history_free(&test.history);
    run_free(&test.run);
    return 0;
}
