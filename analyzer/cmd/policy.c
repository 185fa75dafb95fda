#include <unistd.h>

#include "base/json_input.h"
#include "base/text.h"
#include "base/text_file.h"
#include "cmd/output_file.h"
#include "cmd/recording.h"
#include "cmd/scratch.h"
#include "gate/judgement.h"
#include "gate/refresh.h"
#include "gate/starter.h"

enum {
    HEADROOM_DEFAULT = 20,
    HEADROOM_MAX = 10000,
    BROKEN_RULES_SHOWN = 10
};

struct request {
    const char *output, *updated, *process;
    size_t headroom;
    bool has_headroom;
    uint64_t min_headroom; /* or 0 */
    struct policy policy;  /* that is being updated, if its file exists */
    char *text;            /* of that file, or null */
    struct record_options recording;
};

static void read_updated(struct request *request)
{
    struct error error;
    if (policy_read(&request->policy, request->updated, &error) < 0 ||
        !(request->text = text_file_read(request->updated, JSON_FILE_BYTES_MAX, &error)))
        give_up("%s", error.message);
    const struct policy *policy = &request->policy;
    ARRAY_EACH (rule, &request->recording.owner_rules)
        if (!is_among(*rule, policy->owner_rules.items, policy->owner_rules.count))
            give_up(
                "an update adds no owner: put %s in the \"owner_of\" of %s, or write the file anew",
                *rule, request->updated);
    request->text[strlen(request->text) - 1] = '\0'; /* the newline that was added */
    struct headroom written = policy_headroom(request->text, HEADROOM_DEFAULT);
    if (!request->has_headroom)
        request->headroom = written.percent;
    request->min_headroom = request->min_headroom ?: written.added_bytes;
}

static void take_min_headroom(const struct command_option *option)
{
    uint64_t *bytes = option->into;
    if (!parse_size(optarg, bytes) || !*bytes)
        wrong_usage("--min-headroom takes a size above 0, such as 4096 or 64KiB");
}

static const char *record_for_policy(struct request *request)
{
    struct record_options *recording = &request->recording;
    recording->output = scratch_path("trace");
    recording->scan |= !recording->sample_bytes;
    record_options_add_policy(recording, &request->policy);
    return record_or_give_up(recording, !request->output || names_stdout(request->output));
}

static void write_new(const struct request *request, json_object *policy)
{
    /* One that exists may have been edited by hand. */
    FILE *out = output_file_create(request->output);
    fprintf(
        out,
        "// A policy for `heapsake check --policy`: what held in one run, with %zu%% of headroom.\n"
        "// Delete the rules that do not matter to you.%s\n",
        request->headroom,
        json_object_object_get(policy, HEADROOM_KEY)
            ? " `heapsake policy --update` keeps your edits."
            : "");
    json_print(out, policy, true);
    output_file_close(out, request->output);
}

static void read_written(const struct request *request, struct policy *policy)
{
    struct error error;
    if (policy_read(policy, request->updated, &error) < 0)
        give_up("%s", error.message);
}

static void tell_of_new_file(const struct request *request)
{
    CLEANUP(policy_free) struct policy policy = {0};
    read_written(request, &policy);
    struct terminal terminal = terminal_open(stderr);
    terminal_line(&terminal, STYLE_PLAIN, "Created %s: %s, with %zu%% of headroom.",
                  request->updated, human_many(policy.rules.count, "rule").text, request->headroom);
}

/* A new leak, or a limit that was set by hand, is for the user to decide on. */
static void warn_of_what_is_left(const struct request *request, const struct run *run)
{
    CLEANUP(policy_free) struct policy policy = {0};
    read_written(request, &policy);
    CLEANUP(judgement_free) struct judgement judgement;
    judge(&judgement, run, &policy, request->process);
    size_t count = 0;
    ARRAY_EACH (finding, &judgement.findings) {
        AUTO_FREE char *rule = rule_describe(finding->rule);
        if (finding->worst.verdict == VERDICT_BROKEN && count++ < BROKEN_RULES_SHOWN)
            warn_of("the run still breaks the rule on %s; `heapsake check` shows why", rule);
    }
    if (judgement.cases_not_run.names.count)
        warn_of("the run lacks %s of the policy, such as %s; delete any that is gone for good",
                human_many(judgement.cases_not_run.names.count, "case").text,
                judgement.cases_not_run.names.items[0]);
}

static void write_update(const struct request *request, const struct run *run, json_object *fresh)
{
    FILE *out = output_file_open(request->updated, false);
    struct refresh_counts counts = policy_refresh(request->text, fresh, out);
    output_file_close(out, request->updated);
    json_object_put(fresh);
    struct terminal terminal = terminal_open(stderr);
    terminal_line(&terminal, STYLE_PLAIN,
                  "Updated %s: changed %s, added %s, and kept %s set by hand.", request->updated,
                  human_many(counts.changed, "limit").text,
                  human_many(counts.new_cases, "case").text, human_many(counts.kept, "limit").text);
    if (!counts.generated && !counts.kept && !counts.new_cases)
        warn_of("no limit in it has a \"" MEASURED_KEY
                "\" figure, so all count as set by hand; to have them refreshed, let --update "
                "write the file anew");
    warn_of_what_is_left(request, run);
}

static int write_policy(struct request *request, const char *path)
{
    const char *shown = request->recording.command ? "the trace" : path;
    CLEANUP(run_free) struct run run;
    load_run(&run, path, question_for(&request->policy, 1), request->process);
    /* A pid or a path would not match in the next run. */
    if (request->process)
        request->process = process_name(run_main_process(&run, request->process));
    bool is_scanned = false;
    ARRAY_EACH (each, &run.processes) {
        is_scanned |= (*each)->scanning;
        if ((*each)->sample_bytes && process_matches(*each, request->process)) {
            complain("the figures of %s are estimates: record it without --sample", shown);
            return STATUS_NO_VERDICT;
        }
        if (process_was_attached(*each)) {
            complain("%s began at an attach, and a policy needs a whole run: use `record`", shown);
            return STATUS_NO_VERDICT;
        }
    }
    struct error error;
    struct starter_options options = {
        request->process, {request->headroom, request->min_headroom}, request->updated};
    json_object *policy = starter_policy(&run, options, &error);
    if (!policy) {
        complain("%s is not of a good run: %s", shown, error.message);
        return STATUS_NO_VERDICT;
    }
    if (!is_scanned && run_has_cases(&run, request->process))
        warn_of("%s has no scan, so its cases get no rule about leaks: record it with --scan",
                shown);
    if (request->text)
        write_update(request, &run, policy);
    else
        write_new(request, policy);
    if (request->updated && !request->text)
        tell_of_new_file(request);
    return STATUS_FINE;
}

static int run(int argc, char **argv)
{
    struct request request = {.headroom = HEADROOM_DEFAULT};
    /* As in the first release, "--" before a lone trace only ends the options. */
    if (argc < 3 || strcmp(argv[argc - 2], "--") != 0 || !looks_like_trace(argv[argc - 1]))
        request.recording.command = split_off_command(&argc, argv);
    bool has_record_options = false;
    const struct command_option options[] = {
        {"output", 'o', .text = &request.output},
        {"update", .text = &request.updated},
        {"headroom", .count = &request.headroom, .given = &request.has_headroom},
        {"min-headroom", .take = take_min_headroom, .into = &request.min_headroom},
        {"process", .text = &request.process},
        {"allow-killed-children", .flag = &request.policy.allow_killed_children},
        RECORD_OPTIONS_BUT_OUTPUT(&request.recording, &has_record_options),
        {0},
    };
    parse_options(argc, argv, options, false);
    require_trace_or_command(&request.recording, has_record_options, argc);
    if (request.updated && (request.output || names_stdout(request.updated)))
        wrong_usage("--update takes a file, and writes to it: it cannot go with -o");
    request.output = request.output ?: request.updated;
    if (request.updated && access(request.updated, F_OK) == 0)
        read_updated(&request);
    if (request.headroom > HEADROOM_MAX)
        wrong_usage("--headroom is in percent, and at most %d", HEADROOM_MAX);
    if (request.recording.command && !request.updated && request.output &&
        access(request.output, F_OK) == 0)
        give_up("%s exists: give it to --update, which keeps your edits", request.output);

    int status = write_policy(&request, request.recording.command ? record_for_policy(&request)
                                                                  : trace_operand(argc, argv));
    policy_free(&request.policy);
    record_options_free(&request.recording);
    free(request.text);
    return status;
}

const struct command policy_cmd = {
    "policy", "write or refresh a policy for check, from a good run",
    "usage: heapsake policy [OPTION]... TRACE\n"
    "       heapsake policy [OPTION]... [RECORD-OPTION]... -- COMMAND...\n"
    "\n"
    "Writes a policy that the run passes: limits on the run, each phase, owner and root; which\n"
    "sentinels are present and absent at each checkpoint; and no leak but those that it has. For "
    "a\n"
    "test suite, the limits are on what each case adds and leaks.\n"
    "\n"
    "  -o, --output FILE     a new file to write, in place of stdout\n"
    "  --update FILE         write this file or, if it exists, refresh its limits and add new\n"
    "                        cases; comments, and limits that were set by hand, are kept\n"
    "  --headroom PERCENT    how far above the run's figures the limits are (20)\n"
    "  --min-headroom SIZE   the least of that for what a case adds (512, or 64KiB with pytest)\n"
    "  --process NAME        only rules for this program\n"
    "  --allow-killed-children\n"
    "                        accept a run in which a child was killed\n"
    "\n"
    "With a command, scanning is on:\n" RECORD_OPTIONS_HELP,
    "  heapsake policy run.trace --headroom 10 -o memory.json\n"
    "  heapsake policy --update memory.json -- ./server\n"
    "  heapsake check --policy memory.json -- ./server\n",
    run};
