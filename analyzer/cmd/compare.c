#include <math.h>

#include "bench/line.h"
#include "cmd/command.h"
#include "output/comparison.h"

struct compare {
    struct view_options view;
    char **paths;
    ARRAY(struct increase_limit) limits;
    key_list ignored;
    struct comparison comparison;
};

static void take_limit(const struct command_option *option)
{
    struct compare *compare = option->into;
    char *text = optarg, *equals = strrchr(text, '='), *end = NULL;
    double percent = equals ? strtod(equals + 1, &end) : 0;
    if (!end || equals == text || end == equals + 1 || strcmp(end + (*end == '%'), "") != 0 ||
        !isfinite(percent))
        wrong_usage("--max-increase takes METRIC=PERCENT, such as peak_bytes=5, not \"%s\"", text);
    *equals = '\0';
    array_push(&compare->limits, {text, percent});
}

static void take_ignored(const struct command_option *option)
{
    array_push((key_list *)option->into, optarg);
}

static void apply_limits(struct compare *compare)
{
    ARRAY_EACH (limit, &compare->limits)
        comparison_apply_limit(&compare->comparison, limit);
}

static void print_text(const struct compare *compare)
{
    struct terminal terminal = view_terminal(&compare->view);
    comparison_text(&terminal, &compare->comparison, compare->view.top);
}

/* The reasons for the exit status go to stderr, so that they still show in a CI log. */
static void print_json(const struct compare *compare, json_object *document)
{
    struct terminal terminal = terminal_open(stderr);
    comparison_outcome_text(&terminal, &compare->comparison);
    json_print(stdout, document, true);
}

static void compare_as_results(struct compare *compare)
{
    struct results files[SIDES];
    struct error error;
    if (compare->view.process)
        wrong_usage("--process is for traces; give it to `heapsake bench` instead");
    if (results_read(&files[BASELINE], compare->paths[BASELINE], &error) < 0 ||
        results_read(&files[CANDIDATE], compare->paths[CANDIDATE], &error) < 0 ||
        compare_results(&compare->comparison, files, &compare->ignored, &error) < 0)
        give_up("%s", error.message);
    apply_limits(compare);
    if (compare->view.json)
        print_json(compare, results_comparison_json(&compare->comparison, files));
    else
        print_text(compare);
    results_free(&files[BASELINE]);
    results_free(&files[CANDIDATE]);
}

static void compare_as_traces(struct compare *compare)
{
    struct run runs[SIDES];
    struct compared_trace traces[SIDES];
    if (compare->ignored.count)
        wrong_usage("--ignore is for results files: traces have no metadata to match");
    for (enum side side = 0; side < SIDES; side++) {
        const char *path = compare->paths[side];
        load_run(&runs[side], path, (struct question){.top = 1}, compare->view.process);
        traces[side] = (struct compared_trace){
            path, &runs[side], run_main_process(&runs[side], compare->view.process)};
        if (!traces[side].process)
            give_up("%s has no process: %s", path,
                    run_complete(&runs[side]) ? "nothing was traced" : runs[side].gaps.items[0]);
    }
    comparison_doubt_traces(&compare->comparison, traces, compare->view.process);
    ARRAY_EACH (weakness, &compare->comparison.weaknesses) {
        if (compare->limits.count)
            comparison_add_doubt(&compare->comparison, "%s", *weakness);
        else
            complain("%s", *weakness);
    }
    compare_traces(&compare->comparison, traces);
    /* Against a baseline that stopped early, a rise proves nothing. */
    if (!compare->comparison.doubts.count)
        apply_limits(compare);
    if (compare->view.json)
        print_json(compare, trace_comparison_json(&compare->comparison, runs, compare->view.top));
    else
        print_text(compare);
    run_free(&runs[BASELINE]);
    run_free(&runs[CANDIDATE]);
}

static int run(int argc, char **argv)
{
    struct compare compare = {.view = {.top = 10, .depth = 3}};
    const struct command_option options[] = {
        {"max-increase", .take = take_limit, .into = &compare},
        {"ignore", .take = take_ignored, .into = &compare.ignored},
        VIEW_OPTIONS(&compare.view),
        {0},
    };
    parse_options(argc, argv, options, false);
    if (argc - optind != SIDES)
        wrong_usage("compare takes two files: the baseline and the candidate");
    compare.paths = argv + optind;
    if (looks_like_trace(compare.paths[BASELINE]) || looks_like_trace(compare.paths[CANDIDATE]))
        compare_as_traces(&compare);
    else
        compare_as_results(&compare);

    int status = compare.comparison.failures.count ? STATUS_BROKEN
                 : compare.comparison.doubts.count ? STATUS_NO_VERDICT
                                                   : STATUS_FINE;
    comparison_free(&compare.comparison);
    array_free(&compare.limits);
    array_free(&compare.ignored);
    return status;
}

const struct command compare_cmd = {
    "compare", "show what changed between two results files, or two traces",
    "usage: heapsake compare BASELINE CANDIDATE [OPTION]...\n"
    "\n"
    "Compares two files from `heapsake bench` by fixture, or two traces by phase, owner and\n"
    "call site. Exits with 1 if outputs differ or a limit is passed, 2 if the files do not\n"
    "match, and 3 if evidence is missing.\n"
    "\n"
    "  --max-increase METRIC=PERCENT  how far a median may rise. A METRIC such as peak_bytes\n"
    "                                 means the run's and each phase's; totals.peak_bytes,\n"
    "                                 phases.PATH.peak_bytes and owners.NAME.peak_bytes each\n"
    "                                 mean one.\n"
    "  --ignore KEY                   a key of the metadata that need not match; or\n"
    "                                 output_sha256, if the outputs need not\n"
    "  --json                         print JSON\n"
    "  --top N                        how many changes in each table (10); 0 shows all\n"
    "  --depth N                      how many frames of each stack in the text (3); 0 shows all\n"
    "  --process NAME                 in traces, the program to compare\n",
    "  heapsake compare before.jsonl after.jsonl --max-increase peak_bytes=5\n", run};
