#include "cmd/filtering.h"
#include "cmd/recording.h"
#include "cmd/scratch.h"
#include "cmd/trace_path.h"
#include "output/explanation.h"
#include "output/naming_text.h"

enum {
    TOP_FINDINGS = 20
};

static const char *record_for_explain(struct record_options *recording, bool json)
{
    recording->output = recording->output ?: DEFAULT_TRACE;
    /* A user who chooses the moments gets just those. */
    recording->checkpoint_auto |=
        !recording->sample_bytes && !record_options_take_checkpoints(recording);
    recording->sets_pythonmalloc = true; /* so that each of Python's objects is a block */
    return record_or_give_up(recording, json);
}

static int run(int argc, char **argv)
{
    struct record_options recording = {.command = split_off_command(&argc, argv)};
    struct view_options view = {.top = TOP_FINDINGS};
    CLEANUP(filter_free) filter hidden = {0};
    bool has_record_options = false;
    const struct command_option options[] = {
        {"json", .flag = &view.json},
        {"top", .count = &view.top},
        {"process", .text = &view.process},
        FILTER_OPTION(&hidden, FILTER_HIDE),
        RECORD_OPTIONS(&recording, &has_record_options),
        {0},
    };
    parse_options(argc, argv, options, false);
    require_trace_or_command(&recording, has_record_options, argc);
    fill_in_output(&recording);
    const char *path =
        recording.command ? record_for_explain(&recording, view.json) : trace_operand(argc, argv);
    record_options_free(&recording);

    struct replay_options replaying = {progress_of_reading, .question.hidden = hidden,
                                       .copy = copy_of_pipe(path)};
    CLEANUP(explanation_free) struct explanation explanation;
    struct error error;
    if (explain(&explanation, path, view.process, replaying, &error) < 0)
        give_up("%s", error.message);
    progress_show(NULL);
    require_process(&explanation.run, path, view.process);

    struct explanation_view shown = {&explanation, is_rereadable(path) ? path : "TRACE",
                                     view.process, view.top};
    CLEANUP(word_list_free) word_list unnamed = {0};
    struct terminal terminal = view_terminal(&view);
    terminal.unnamed = &unnamed;
    if (view.json) {
        json_print(stdout, explanation_json(&shown), true);
    } else {
        explanation_text(&terminal, &shown);
        print_naming_hint(&terminal, &explanation.run, view.process);
    }
    return explanation.run.processes.count ? STATUS_FINE : STATUS_NO_VERDICT;
}

const struct command explain_cmd = {
    "explain", "run a program, and say on one screen where its memory goes",
    "usage: heapsake explain [OPTION]... [RECORD-OPTION]... -- COMMAND...\n"
    "       heapsake explain [OPTION]... TRACE\n"
    "\n"
    "Prints what it finds, the largest first: leaks, cycles, containers that grow, what holds the\n"
    "heap, spikes, churn, fragmentation, mappings, and threads that were never joined. Each has "
    "its\n"
    "type, its members, your line, and a command that shows more. It also says what the trace\n"
    "cannot tell. It exits with 0 whatever it finds; `check` is the gate.\n"
    "\n"
    "  --json                print JSON; a command's own output then goes to stderr\n"
    "  --top N               how many findings at most (20); 0 shows all, on more than a screen\n"
    "  --process NAME        only the processes with this program name or pid\n"
    "  --hide PATTERN        leave these frames out of stacks, such as your own wrapper of malloc\n"
    "\n"
    "A command is recorded with --checkpoint-auto, unless another option chooses the checkpoints,\n"
    "and with PYTHONMALLOC=malloc, unless that variable is set:\n"
    "  -o, --output TRACE    where to keep the trace (" DEFAULT_TRACE ")\n" RECORD_OPTIONS_HELP,
    "  heapsake explain -- ./server\n"
    "  heapsake explain run.trace\n",
    run};
