#include "cmd/command.h"
#include "cmd/output_file.h"
#include "gate/starter.h"

enum {
    HEADROOM_MAX = 10000
};

static int run(int argc, char **argv)
{
    const char *output = NULL, *process = NULL;
    size_t headroom = 20;
    const struct command_option options[] = {
        {"output", 'o', .text = &output},
        {"headroom", .count = &headroom},
        {"process", .text = &process},
        {0},
    };
    parse_options(argc, argv, options, false);
    if (headroom > HEADROOM_MAX)
        wrong_usage("--headroom is in percent, and at most %d", HEADROOM_MAX);
    const char *path = trace_operand(argc, argv);
    CLEANUP(run_free) struct run replayed;
    load_run(&replayed, path, (struct question){.top = 1}, process);

    /* A pid or a path would not match in the next run. */
    process = process ? process_name(run_main_process(&replayed, process)) : NULL;
    ARRAY_EACH (each, &replayed.processes) {
        if ((*each)->sample_bytes && process_matches(*each, process)) {
            complain("the figures of %s are estimates: record it without --sample", path);
            return STATUS_NO_VERDICT;
        }
    }
    struct error error;
    json_object *policy = starter_policy(&replayed, process, headroom, &error);
    if (!policy) {
        complain("%s is not of a good run: %s", path, error.message);
        return STATUS_NO_VERDICT;
    }
    /* One that exists may have been edited by hand. */
    FILE *out = output_file_create(output);
    fprintf(
        out,
        "// A policy for `heapsake check --policy`: what held in one run, with %zu%% of headroom.\n"
        "// Delete the rules that do not matter to you.\n",
        headroom);
    json_print(out, policy, true);
    output_file_close(out, output);
    return STATUS_FINE;
}

const struct command policy_cmd = {
    "policy", "write a first policy for check, from the trace of a good run",
    "usage: heapsake policy TRACE [OPTION]...\n"
    "\n"
    "Writes a policy that the trace passes: limits on the run, each phase, owner and root; which\n"
    "sentinels are present and absent at each checkpoint; and no leak but those that it has.\n"
    "\n"
    "  -o, --output FILE   a new file to write, in place of stdout\n"
    "  --headroom PERCENT  how far above the trace's figures the limits are (20)\n"
    "  --process NAME      only rules for this program\n",
    "  heapsake policy run.trace --headroom 10 -o memory.json\n"
    "  heapsake check --policy memory.json -- ./server\n",
    run};
