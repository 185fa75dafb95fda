#include "cmd/filtering.h"
#include "cmd/output_file.h"
#include "cmd/recording.h"
#include "cmd/scratch.h"
#include "cmd/trace_path.h"
#include "output/verdict.h"

enum {
    CHAINS_KEPT = 5
};

struct check {
    struct policy policy;
    struct record_options recording;
    bool has_record_options;
    struct view_options view;
    filter hidden;
    const char *junit, *markdown;
    ARRAY(const char *) rule_files;
};

static void take_rule(const struct command_option *option)
{
    struct error error;
    if (policy_add_option(option->into, option->name, optarg, &error) < 0)
        wrong_usage("%s", error.message);
}

static void take_rule_file(const struct command_option *option)
{
    struct check *check = option->into;
    struct error error;
    bool is_policy = strcmp(option->name, "policy") == 0;
    if ((is_policy ? policy_read : policy_read_suppressions)(&check->policy, optarg, &error) < 0)
        give_up("%s", error.message);
    array_push(&check->rule_files, optarg);
}

static void take_process(const struct command_option *option)
{
    struct view_options *view = option->into;
    if (view->process)
        wrong_usage("--process takes one program; a policy's \"processes\" can name several");
    view->process = optarg;
}

static void spare_rule_files(struct check *check)
{
    const char *outputs[] = {check->junit, check->markdown, check->recording.output};
    ARRAY_EACH (file, &check->rule_files)
        for (size_t i = 0; i < COUNT_OF(outputs); i++)
            spare_input(outputs[i], *file, "file of rules");
    array_free(&check->rule_files);
}

static const char *record_for_check(struct check *check)
{
    struct record_options *recording = &check->recording;
    recording->output = recording->output ?: scratch_path("trace");
    record_options_add_policy(recording, &check->policy);
    return record_or_give_up(recording, check->view.json);
}

static void write_files(const struct check *check, const struct judgement *judgement)
{
    if (check->junit) {
        FILE *out = output_file_open(check->junit, false);
        verdict_junit(out, judgement);
        output_file_close(out, check->junit);
    }
    if (check->markdown) {
        FILE *out = output_file_append(check->markdown);
        verdict_markdown(out, judgement, MAX(ftell(out), 0));
        output_file_close(out, check->markdown);
    }
}

static int check_trace(const struct check *check, const char *path)
{
    static const int statuses[] = {STATUS_FINE, STATUS_NO_VERDICT, STATUS_BROKEN};
    CLEANUP(blame_free)
    struct blame blame = {.options = {progress_of_reading,
                                      question_for(&check->policy, CHAINS_KEPT),
                                      .copy = copy_of_pipe(path)}};
    blame.options.question.skips_exclusive = !policy_needs_exclusive(&check->policy);
    CLEANUP(run_free) struct run run;
    CLEANUP(judgement_free) struct judgement judgement;
    replay_trace(&run, path, &blame.options);
    judge(&judgement, &run, &check->policy, check->view.process);

    if ((blame.options.copy || is_rereadable(path)) && judgement_ask(&judgement, &blame)) {
        judgement_free(&judgement);
        run_free(&run);
        replay_trace(&run, path, &blame.options);
        judge(&judgement, &run, &check->policy, check->view.process);
    }
    judgement_take_answers(&judgement, &blame);
    judgement_hide(&judgement, &run.stacks, &check->hidden, view_folding(&check->view));

    struct terminal terminal = view_terminal(&check->view);
    if (check->view.json)
        json_print(stdout, verdict_json(&judgement), true);
    else
        verdict_text(&terminal, &judgement);
    fflush(stdout);
    write_files(check, &judgement);
    return statuses[judgement.verdict];
}

static int run(int argc, char **argv)
{
    struct check check = {.view.depth = 4};
    check.recording.command = split_off_command(&argc, argv);
    const struct command_option options[] = {
        {"no-leaks", .take = take_rule, .into = &check.policy, .no_value = true},
        {"max-peak", .take = take_rule, .into = &check.policy},
        {"max-added", .take = take_rule, .into = &check.policy},
        {"max-retained", .take = take_rule, .into = &check.policy},
        {"absent", .take = take_rule, .into = &check.policy},
        {"present", .take = take_rule, .into = &check.policy},
        {"wiped", .take = take_rule, .into = &check.policy},
        {"require-phase", .take = take_rule, .into = &check.policy},
        {"policy", .take = take_rule_file, .into = &check},
        {"suppressions", .take = take_rule_file, .into = &check},
        {"allow-unread", .flag = &check.policy.allow_unread},
        {"allow-killed-children", .flag = &check.policy.allow_killed_children},
        {"single-case", .flag = &check.policy.is_single_case},
        {"junit", .text = &check.junit},
        {"markdown", .text = &check.markdown},
        {"json", .flag = &check.view.json},
        {"depth", .count = &check.view.depth},
        FILTER_OPTION(&check.hidden, FILTER_HIDE),
        {"process", .take = take_process, .into = &check.view},
        RECORD_OPTIONS(&check.recording, &check.has_record_options),
        {0},
    };
    parse_options(argc, argv, options, false);
    if (!check.policy.rules.count)
        wrong_usage("check needs at least one rule, such as --no-leaks, or a policy that has one");
    require_trace_or_command(&check.recording, check.has_record_options, argc);
    fill_in_output(&check.recording);

    if (check.view.json && (names_stdout(check.junit) || names_stdout(check.markdown)))
        wrong_usage("%s and --json cannot both write to stdout",
                    names_stdout(check.junit) ? "--junit" : "--markdown");

    spare_rule_files(&check);
    const char *trace =
        check.recording.command ? record_for_check(&check) : trace_operand(argc, argv);
    spare_input(check.junit, trace, "trace");
    spare_input(check.markdown, trace, "trace");
    int status = check_trace(&check, trace);
    policy_free(&check.policy);
    filter_free(&check.hidden);
    record_options_free(&check.recording);
    return status;
}

const struct command check_cmd = {
    "check", "hold a trace or a command to rules, for CI",
    "usage: heapsake check RULE... [OPTION]... TRACE\n"
    "       heapsake check RULE... [OPTION]... [RECORD-OPTION]... -- COMMAND...\n"
    "\n"
    "Exits with 0 if every rule holds, 1 if one is broken, and 3 if evidence is missing.\n"
    "\n"
    "Rules (a SIZE is like 4096, 64KiB or 1.5MB; the CHECKPOINT is exit by default):\n"
    "  --no-leaks                              there is no leak\n"
    "  --max-peak [PHASE=]SIZE                 the peak of the run, or of each occurrence\n"
    "  --max-added PHASE=SIZE                  how far each occurrence rises above its start\n"
    "  --max-retained PHASE=SIZE               what each occurrence allocates and keeps\n"
    "  --absent SENTINEL[@CHECKPOINT[:ROOT]]   it is not held, or not by this root\n"
    "  --present SENTINEL[@CHECKPOINT[:ROOT]]  it is: proof that the scan sees it\n"
    "  --wiped SENTINEL[@CHECKPOINT]           it is absent, and has left no residue\n"
    "  --require-phase PHASE                   the phase occurs\n"
    "  --policy FILE                           these and more; `heapsake policy` writes one\n"
    "\n"
    "Options:\n"
    "  --process NAME        apply the rules only to this program\n"
    "  --suppressions FILE   leaks to pass over, in LeakSanitizer's or valgrind's format\n"
    "  --allow-unread        give a verdict though pages that hold data cannot be read\n"
    "  --allow-killed-children\n"
    "                        give a verdict though a child was killed, as in `yes | head -1`\n"
    "  --single-case         the run is one case of a suite: do not list the others, and let a\n"
    "                        case with no budget pass\n"
    "  --json                print JSON; a command's own output then goes to stderr\n"
    "  --junit FILE          also write JUnit XML\n"
    "  --markdown FILE       also append Markdown, as for $GITHUB_STEP_SUMMARY\n"
    "  --depth N             how many frames of each stack in the text (4); 0 shows all\n"
    "  --hide PATTERN        leave these frames out of stacks; no verdict depends on it\n"
    "\n"
    "With a command, scanning is turned on if a rule needs it:\n"
    "  -o, --output TRACE    keep the trace\n" RECORD_OPTIONS_HELP,
    "  heapsake check --max-peak load=64MiB --max-retained load=1MiB -- ./server\n"
    "  heapsake check --present secret@loaded --absent secret --junit memory.xml run.trace\n",
    run};
