#include "attach/attach.h"
#include "cmd/recording.h"
#include "cmd/trace_path.h"

#ifdef __x86_64__

static void announce(const char *label, const struct record_options *options)
{
    complain("tracing %s into %s; Ctrl-C lets it go", label, options->output);
}

static void attach(struct attach_plan plan, const struct record_options *options)
{
    struct attach_outcome outcome;
    struct error error;
    plan.on_start = announce;
    if (attach_and_record(&plan, options, &outcome, &error) < 0)
        give_up("%s", error.message);
    if (*outcome.warning.message)
        warn_of("%s", outcome.warning.message);
    warn_of_storing(options->output, &outcome.recording);
    if (outcome.recording.fate >= TRACE_LOST)
        exit(STATUS_UNUSABLE);
    if (!outcome.detached && !*outcome.warning.message)
        complain("pid %d has ended, or become another program", plan.pid);
}

#else

static void attach(struct attach_plan plan, const struct record_options *options)
{
    (void)options;
    give_up("cannot attach to pid %d: that works only on x86-64; start it under `heapsake record`",
            plan.pid);
}

#endif

static int run(int argc, char **argv)
{
    CLEANUP(record_options_free) struct record_options wanted = {.output = DEFAULT_TRACE};
    struct attach_plan plan = {0};
    const struct command_option options[] = {
        {"duration", .duration_ns = &plan.duration_ns}, RECORD_OPTIONS(&wanted, NULL), {0}};
    parse_options(argc, argv, options, false);
    uint64_t pid;
    if (optind != argc - 1)
        wrong_usage("attach takes the pid of one process");
    if (!parse_count(argv[optind], &pid) || !pid || pid > INT32_MAX)
        wrong_usage("attach takes a process's id, such as `pgrep` prints, not \"%s\"",
                    argv[optind]);
    if (wanted.allocator && strcasecmp(wanted.allocator, "system") != 0)
        wrong_usage("a running process keeps its allocator, so --allocator needs `record`");
    if (wanted.checkpoint_after_main)
        wrong_usage(
            "main has begun in a running process, so --checkpoint-after-main needs `record`");
    plan.pid = (pid_t)pid;
    fill_in_output_for(&wanted, plan.pid);
    attach(plan, &wanted);
    return STATUS_FINE;
}

const struct command attach_cmd = {
    "attach", "trace a process that is already running",
    "usage: heapsake attach PID [OPTION]...\n"
    "\n"
    "Traces what one process allocates from now on, until an interrupt, and then lets it go. If "
    "an\n"
    "option turns scanning on, it first takes a checkpoint named detach. `heapsake ctl` works\n"
    "meanwhile. Only its owner can read the trace. It takes the options of record, apart from\n"
    "--allocator and --checkpoint-after-main.\n"
    "\n"
    "  --duration TIME       let it go after this long, such as 30s or 2h\n"
    "  -o, --output TRACE    where to write the trace (" DEFAULT_TRACE ")\n" RECORD_OPTIONS_HELP,
    "  heapsake attach 1234 --duration 10m --checkpoint-every 1m -o server.trace\n", run};
