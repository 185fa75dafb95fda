#include "cmd/command.h"
#include "record/remote.h"

static const struct action {
    const char *verb;
    enum note_type type;
    int words;
} actions[] = {{"begin", NOTE_PHASE_BEGIN, 2},
               {"end", NOTE_PHASE_END, 1},
               {"checkpoint", NOTE_CHECKPOINT_BEGIN, 2}};

static const struct action *find_action(char **words, int count)
{
    for (const struct action *action = actions; action < actions + COUNT_OF(actions); action++)
        if (count == action->words && strcmp(words[0], action->verb) == 0)
            return action;
    return NULL;
}

/* The verb is the second word, or the first where the trace is left out. */
static struct hint hint_of_verb(char **words, int count)
{
    struct spelling nearest = {0};
    for (int i = MIN(count, 2); i--;) {
        struct spelling spelling = {.word = words[i]};
        for (size_t j = 0; j < COUNT_OF(actions); j++)
            spelling_offer(&spelling, actions[j].verb);
        nearest = !nearest.word || spelling.distance < nearest.distance ? spelling : nearest;
    }
    return spelling_hint(&nearest, "");
}

/* Under `record`, the variable has the spool's path. */
static char *own_trace(void)
{
    const char *spool = getenv(VARIABLE_OUTPUT);
    if (!spool || !*spool)
        wrong_usage("ctl needs a trace, unless it is itself being recorded");
    size_t length = strlen(spool), suffix = strlen(TRACE_SPOOL_SUFFIX);
    bool recorded = getenv(VARIABLE_RECORDER) && length > suffix &&
                    !strcmp(spool + length - suffix, TRACE_SPOOL_SUFFIX);
    return format_string("%.*s", (int)(recorded ? length - suffix : length), spool);
}

static void take_pid(const struct command_option *option)
{
    struct remote_request *request = option->into;
    request->pid = MIN(count_argument(option), INT32_MAX);
    if (!request->pid)
        wrong_usage("--pid takes a process's id, not 0");
}

static int run(int argc, char **argv)
{
    struct remote_request request = {.timeout_ns = UINT64_C(10000000000)};
    const struct command_option options[] = {
        {"pid", .take = take_pid, .into = &request},
        {"process", .text = &request.program},
        {"timeout", .duration_ns = &request.timeout_ns},
        {0},
    };
    parse_options(argc, argv, options, false);
    if (request.pid && request.program)
        wrong_usage("ctl takes --pid or --process, not both");
    const struct action *action = find_action(argv + optind, argc - optind);
    AUTO_FREE char *own = action ? own_trace() : NULL;
    request.trace = own ?: argv[optind];
    action = action ?: find_action(argv + optind + 1, argc - optind - 1);
    if (!action)
        wrong_usage("ctl takes a trace, and then begin PHASE, end or checkpoint NAME%s",
                    hint_of_verb(argv + optind, argc - optind).text);
    request.type = action->type;
    request.name = action->words > 1 ? argv[argc - 1] : "";
    if (strlen(request.name) > NAME_BYTES_MAX)
        wrong_usage("a name can have %d bytes", NAME_BYTES_MAX);

    struct error error;
    if (remote_act(&request, &error) < 0)
        give_up("%s", error.message);
    return STATUS_FINE;
}

const struct command ctl_cmd = {
    "ctl", "mark a phase or take a checkpoint in a program that is being recorded",
    "usage: heapsake ctl [TRACE] begin PHASE [OPTION]...\n"
    "       heapsake ctl [TRACE] end [OPTION]...\n"
    "       heapsake ctl [TRACE] checkpoint NAME [OPTION]...\n"
    "\n"
    "Acts on the first process of the run, and returns once that is in the trace. A script that\n"
    "is itself being recorded can leave out TRACE.\n"
    "\n"
    "  --pid PID       act on this process instead\n"
    "  --process NAME  or on the oldest that runs this program\n"
    "  --timeout TIME  how long to wait for it to appear, and to begin a checkpoint (10s)\n",
    "  heapsake ctl run.trace begin load\n"
    "  heapsake ctl run.trace end\n"
    "  heapsake ctl run.trace checkpoint loaded --process server\n",
    run};
