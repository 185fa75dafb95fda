#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "bench/line.h"
#include "cmd/output_file.h"
#include "cmd/recording.h"
#include "cmd/scratch.h"
#include "cmd/trace_path.h"
#include "output/report.h"

struct bench {
    struct suite suite;
    struct record_options recording;
    char **command; /* or null for the suite's */
    const char *output_path, *results_path;
    FILE *results;
    size_t done, written;
    bool allows_killed_children;
};

static volatile sig_atomic_t interrupted;

/* Between two runs an interrupt would end the bench at once, and lose the results so far. */
static void note_interrupt(int signal)
{
    (void)signal;
    interrupted = true;
}

static void catch_interrupts(void)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction old, action = {.sa_handler = note_interrupt, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (sigaction(signals[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaction(signals[i], &action, NULL);
}

static void write_line(const struct bench *bench, json_object *line)
{
    json_print(bench->results, line, false);
    if (fflush(bench->results) != 0)
        give_up("cannot write %s: %m", bench->results_path);
}

static int start_and_record(const struct bench *bench, json_object *fixture,
                            struct recording *recording, struct error *error)
{
    CLEANUP(word_list_free)
    word_list command = suite_command(&bench->suite, bench->command, fixture);
    JSON_MEMBERS (variable, bench->suite.environment) {
        AUTO_FREE char *value =
            suite_fill_in(json_object_get_string(lh_entry_v(variable)), fixture);
        if (setenv(variable->k, value, true) != 0)
            return fail(error, "cannot set %s: %m", (const char *)variable->k);
    }
    int output = open(bench->output_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (output < 0)
        return fail(error, "cannot create %s: %m", bench->output_path);
    struct record_options options = bench->recording;
    options.command = command.items;
    int result = record_with_output(&options, output, recording, error);
    close(output);
    return result;
}

static int record_once(const struct bench *bench, json_object *fixture, struct error *error)
{
    struct recording recording = {0};
    if (!interrupted && start_and_record(bench, fixture, &recording, error) < 0) {
        /* give_up discards the results file, so it is used only while there are no results. */
        if (bench->done == 1)
            give_up("%s", error->message);
        return -1;
    }
    /* A server may exit with status 0 on an interrupt, with only part of its work done. */
    if (interrupted || recording.asked_to_stop)
        return fail(error, "the bench was interrupted");
    if (recording.exit_status)
        return fail(error, "it ended with status %d", recording.exit_status);
    return 0;
}

static int measure(struct bench *bench, const struct run *run, struct measurement measurement,
                   struct error *error)
{
    const struct suite *suite = &bench->suite;
    measurement.process = run_main_process(run, suite->process);
    if (!run_complete(run))
        return fail(error, "its trace is incomplete: %s", run->gaps.items[0]);
    if (run->dropped.max_bytes)
        return fail(error, "--max-size dropped part of its trace");
    if (!measurement.process)
        return fail(error, "it has no process \"%s\"", suite->process ?: "");
    if (check_exit_status(measurement.process, suite->process, error) < 0)
        return -1;
    CLEANUP(json_release) json_object *report = report_process_json(run, measurement.process);
    AUTO_FREE char *hash = output_sha256(run, measurement.process, bench->output_path, error);
    CLEANUP(json_release) json_object *roles = roles_of(run, measurement.process, suite->process);
    measurement.roles = roles;
    measurement.report = report;
    measurement.output_sha256 = hash;
    json_object *line = hash ? results_line(suite, &measurement, error) : NULL;
    if (line && measurement.iteration) {
        write_line(bench, line);
        bench->written++;
    } else {
        json_object_put(line);
    }
    return line ? 0 : -1;
}

/* A warm-up has iteration 0. It is measured too, so that a mistake in the suite shows at once. */
static int run_once(struct bench *bench, json_object *fixture, uint64_t iteration)
{
    const struct suite *suite = &bench->suite;
    AUTO_FREE char *label = describe_fixture(fixture);
    AUTO_FREE char *which = iteration ? format_string("run %s", human_count(iteration).text)
                                      : format_string("a warm-up");
    AUTO_FREE char *progress =
        format_string("%zu of %s: %s%s%s", ++bench->done,
                      human_count(suite_fixture_count(suite) * (suite->warmup + suite->runs)).text,
                      which, *label ? " with " : "", label);
    progress_show(progress);

    struct error error;
    struct run run = {0};
    int result = record_once(bench, fixture, &error)
                     ?: run_load(&run, bench->recording.output,
                                 &(struct replay_options){
                                     .question = {1, .allows_killed_children =
                                                         bench->allows_killed_children}},
                                 &error);
    if (result == 0) {
        result =
            measure(bench, &run, (struct measurement){fixture, .iteration = iteration}, &error);
        run_free(&run);
    }
    if (result < 0)
        complain("%s%s%s failed: %s. %s %s.", which, *label ? " with " : "", label, error.message,
                 bench->written ? "The runs before it are in" : "There is no run to write to",
                 bench->results_path);
    return result;
}

static int run_all(struct bench *bench)
{
    const struct suite *suite = &bench->suite;
    for (size_t i = 0; i < suite_fixture_count(suite); i++)
        for (uint64_t run = 0; run < suite->warmup + suite->runs; run++)
            if (run_once(bench, suite_fixture(suite, i),
                         run < suite->warmup ? 0 : run - suite->warmup + 1) < 0)
                return STATUS_NO_VERDICT;
    progress_show(NULL);
    struct terminal terminal = terminal_open(stderr);
    terminal_line(&terminal, STYLE_PLAIN, "Wrote %s to %s.",
                  human_many(suite_fixture_count(suite) * suite->runs, "run").text,
                  bench->results_path);
    return STATUS_FINE;
}

/* Options override the suite, whether they come before or after --suite. */
static void parse(int argc, char **argv, struct bench *bench)
{
    enum {
        RUNS_MAX = 1000000
    };
    struct suite *suite = &bench->suite;
    struct record_options *recording = &bench->recording;
    const char *path = NULL, *process = NULL;
    size_t warmup = SIZE_MAX, runs = SIZE_MAX;
    const struct command_option options[] = {
        {"suite", .text = &path},
        {"warmup", .count = &warmup},
        {"runs", .count = &runs},
        {"process", .text = &process},
        {"allow-killed-children", .flag = &bench->allows_killed_children},
        RECORD_OPTIONS(recording, NULL),
        {0},
    };
    parse_options(argc, argv, options, false);
    if (optind < argc)
        wrong_usage("put -- before the command \"%s\"", argv[optind]);
    if (recording->sample_bytes)
        wrong_usage("results are compared as exact figures, so bench does not take --sample");
    if (!recording->output)
        wrong_usage("bench needs a file for its results: -o RESULTS.jsonl");
    fill_in_output(recording);
    spare_input(recording->output, path, "suite");
    struct error error;
    if (path && suite_read(suite, path, &error) < 0)
        give_up("%s", error.message);

    suite->warmup = warmup == SIZE_MAX ? suite->warmup : warmup;
    suite->runs = runs == SIZE_MAX ? suite->runs : runs;
    if (!suite->runs || suite->runs > RUNS_MAX || suite->warmup > RUNS_MAX)
        wrong_usage("there must be at least one run, and at most a million runs or warm-ups");
    suite->process = process ?: suite->process;
    suite->allocator = recording->allocator = recording->allocator ?: suite->allocator;
    ARRAY_EACH (sentinel, &suite->sentinels)
        array_push(&recording->sentinels, {.text = *sentinel});
    suite->scan = recording->scan = recording->scan || suite->scan || recording->sentinels.count;
}

/* Catches a misspelt {parameter} on the command line. It is not replaced, just as awk's {print} is
 * not, so two fixtures would run the same command. */
static void check_fixtures_differ(const struct bench *bench)
{
    CLEANUP(json_release) json_object *seen = json_new_object();
    for (size_t i = 0; i < suite_fixture_count(&bench->suite); i++) {
        json_object *fixture = suite_fixture(&bench->suite, i);
        CLEANUP(word_list_free)
        word_list words = suite_command(&bench->suite, bench->command, fixture);
        JSON_MEMBERS (variable, bench->suite.environment)
            array_push(&words,
                       suite_fill_in(json_object_get_string(lh_entry_v(variable)), fixture));
        CLEANUP(json_release) json_object *list = json_new_array();
        ARRAY_EACH (word, &words)
            json_put_text(list, NULL, *word);
        AUTO_FREE char *label = describe_fixture(fixture);
        json_object *earlier = json_object_object_get(seen, json_object_get_string(list));
        if (earlier)
            wrong_usage("%s would run the same command as %s: use each parameter, as {NAME}, in "
                        "the command or the environment",
                        label, json_object_get_string(earlier));
        json_put_text(seen, json_object_get_string(list), label);
    }
}

static int run(int argc, char **argv)
{
    struct bench bench = {{.warmup = 1, .runs = 5}, .command = split_off_command(&argc, argv)};
    parse(argc, argv, &bench);
    CLEANUP(word_list_free) word_list command = suite_command(&bench.suite, bench.command, NULL);
    if (!command.items[0])
        wrong_usage("bench needs a command: after --, or as the suite's \"command\"");
    check_fixtures_differ(&bench);

    bench.results_path = bench.recording.output;
    bool replaces = !names_stdout(bench.results_path) && access(bench.results_path, F_OK) == 0;
    bench.results = output_file_open(bench.results_path, false);
    output_file_show(bench.results);
    catch_interrupts();
    bench.recording.output = scratch_path("trace");
    bench.output_path = scratch_path("stdout");
    /* Every run must see the same input. */
    if (!freopen("/dev/null", "r", stdin))
        give_up("cannot open /dev/null: %m");
    write_line(&bench, results_metadata(&bench.suite, command.items));
    int status = run_all(&bench);
    /* Do not replace an earlier file with metadata alone. An unclosed file is deleted at exit. */
    if (bench.written || !replaces)
        output_file_close(bench.results, bench.results_path);
    suite_free(&bench.suite);
    record_options_free(&bench.recording);
    return status;
}

const struct command bench_cmd = {
    "bench", "run a command or a suite several times, and write its figures",
    "usage: heapsake bench [OPTION]... -o RESULTS.jsonl [-- COMMAND...]\n"
    "\n"
    "Traces each run, and writes a line of its figures and of its output's SHA-256 for\n"
    "`heapsake compare`. A run that fails ends the bench with status 3; the lines so far stay.\n"
    "\n"
    "  -o, --output FILE     where to write the results\n"
    "  --suite FILE          parameter sets to run, and more figures to take from each run\n"
    "  --warmup N            runs to throw away first (1)\n"
    "  --runs N              runs to keep (5)\n"
    "  --process NAME        the program to measure, if there are several\n"
    "  --allow-killed-children\n"
    "                        go on though a child was killed\n" RECORD_OPTIONS_HELP,
    "  heapsake bench --runs 3 -o before.jsonl -- ./server\n", run};
