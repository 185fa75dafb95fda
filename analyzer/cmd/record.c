#include "cmd/recording.h"
#include "cmd/trace_path.h"

/* Reads the trace, which is the only record of which programs were not traced. */
static void name_untraced(const char *trace)
{
    struct run run;
    if (run_load(&run, trace, &(struct replay_options){progress_of_reading, .question.top = 1},
                 &(struct error){0}) < 0)
        return;
    ARRAY_EACH (gap, &run.gaps)
        if (strstr(*gap, "not traced"))
            complain("%s is incomplete: %s", trace, *gap);
    progress_show(NULL);
    run_free(&run);
}

/* Says on stderr why the trace is incomplete, if that is known without reading it. */
static void warn_of_recording(const struct record_options *options,
                              const struct recording *recording)
{
    const char *trace = options->output;
    warn_of_storing(trace, recording);
    if (recording->fate >= TRACE_LOST)
        return;
    if (recording->not_loaded)
        complain("%s was not traced: " WHY_SHIM_IS_NOT_LOADED, options->command[0]);
    else if (recording->untraced > 0 && recording->fate == TRACE_MOVED)
        complain("the trace is incomplete: a program was not traced");
    else if (recording->untraced > 0)
        name_untraced(trace);
    if (recording->bypassed)
        complain("%s is incomplete: a program has a malloc of its own, ahead of the shim's, or "
                 "runs under valgrind",
                 trace);
    if (recording->interrupted)
        complain("%s is incomplete: a traced process is still running", trace);
}

static int run(int argc, char **argv)
{
    struct record_options wanted = {.output = DEFAULT_TRACE};
    const struct command_option options[] = {RECORD_OPTIONS(&wanted, NULL), {0}};
    parse_options(argc, argv, options, true);
    if (optind == argc)
        wrong_usage("record needs a command to run, after --");
    wanted.command = argv + optind;
    fill_in_output(&wanted);

    struct recording recording;
    struct error error;
    if (record_command(&wanted, true, &recording, &error) < 0) {
        complain("%s", error.message);
        recording.exit_status = recording.exit_status ?: STATUS_UNUSABLE;
    } else {
        warn_of_recording(&wanted, &recording);
        if (recording.fate >= TRACE_LOST && !recording.exit_status)
            recording.exit_status = STATUS_UNUSABLE;
    }
    record_options_free(&wanted);
    return recording.exit_status;
}

const struct command record_cmd = {
    "record", "run a program and trace its heap",
    "usage: heapsake record [OPTION]... -- COMMAND...\n"
    "\n"
    "Runs COMMAND and writes one trace of all its threads and processes. It passes signals on,\n"
    "waits for every traced process, and ends with the program's exit status. If the trace was\n"
    "deleted or replaced meanwhile, a status of 0 becomes 2.\n"
    "\n"
    "  -o, --output TRACE    where to write it (" DEFAULT_TRACE "); it may have {host}, {pid}\n"
    "                        and {env:NAME}, which are filled in\n" RECORD_OPTIONS_HELP,
    "  heapsake record -o run.trace -- ./server --port 8080\n"
    "  heapsake record --allocator mimalloc --sentinel secret=SECRET: -o run.trace -- ./server\n",
    run};
