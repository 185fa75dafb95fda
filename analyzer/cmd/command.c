#include "cmd/command.h"

#include "base/text.h"
#include "base/units.h"

const struct command *current_command;

static __attribute__((format(printf, 1, 0))) void print_complaint(const char *format,
                                                                  va_list arguments)
{
    AUTO_FREE char *message = vformat_string(format, arguments);
    AUTO_FREE char *safe = text_for_terminal(message, 0);
    progress_show(NULL);
    fprintf(stderr, "heapsake: %s\n", safe);
}

#define PRINT_COMPLAINT(format) \
    do { \
        va_list arguments; \
        va_start(arguments, format); \
        print_complaint(format, arguments); \
        va_end(arguments); \
    } while (0)

void complain(const char *format, ...)
{
    PRINT_COMPLAINT(format);
}

void give_up(const char *format, ...)
{
    PRINT_COMPLAINT(format);
    exit(STATUS_UNUSABLE);
}

void wrong_usage(const char *format, ...)
{
    PRINT_COMPLAINT(format);
    fprintf(stderr, "See `heapsake %s%s--help`.\n", current_command ? current_command->name : "",
            current_command ? " " : "");
    exit(STATUS_UNUSABLE);
}

int next_option(int argc, char **argv, const char *letters, const struct option *options)
{
    bool in_order = *letters == '+';
    AUTO_FREE char *spelled = format_string("%s:h%s", in_order ? "+" : "", letters + in_order);
    int option = getopt_long(argc, argv, spelled, options, NULL);
    if (option == 'h') {
        fputs(current_command->help, stdout);
        exit(STATUS_FINE);
    }
    if (option == ':')
        wrong_usage("%s needs a value", argv[optind - 1]);
    if (option == '?' && strncmp(argv[optind - 1], "--", 2) == 0)
        wrong_usage("%s does not take %s", current_command->name, argv[optind - 1]);
    if (option == '?')
        wrong_usage("%s does not take -%c", current_command->name, optopt);
    return option;
}

size_t count_argument(const char *option)
{
    uint64_t count;
    if (!parse_count(optarg, &count))
        wrong_usage("%s takes a whole number, not \"%s\"", option, optarg);
    return count;
}

uint64_t duration_argument(const char *option)
{
    uint64_t nanoseconds;
    if (!parse_duration(optarg, &nanoseconds))
        wrong_usage("%s takes a time from 1ms to 1000h, such as 2s, 500ms or 5m, not \"%s\"",
                    option, optarg);
    return nanoseconds;
}

const char *trace_operand(int argc, char **argv)
{
    if (optind == argc)
        wrong_usage("%s needs a trace", current_command->name);
    if (optind + 1 < argc)
        wrong_usage("%s takes one trace, but was also given \"%s\"", current_command->name,
                    argv[optind + 1]);
    return argv[optind];
}

void load_run(struct run *run, const char *path, struct question question, const char *process)
{
    struct error error;
    if (run_load(run, path, &(struct replay_options){progress_of_reading, .question = question},
                 &error) < 0)
        give_up("%s", error.message);
    progress_show(NULL);
    require_process(run, path, process);
}

void require_process(const struct run *run, const char *path, const char *process)
{
    ARRAY_EACH (each, &run->processes)
        if (process_matches(*each, process))
            return;
    if (process)
        give_up("%s has no process \"%s\"; `heapsake report` lists them", path, process);
}

void take_view_option(struct view_options *view, int option)
{
    if (option == 'j')
        view->json = true;
    else if (option == 'p')
        view->process = optarg;
    else if (option == 'd')
        view->depth = count_argument("--depth");
    else
        view->top = count_argument("--top");
    view->top_given |= option == 't';
}

struct terminal view_terminal(const struct view_options *view)
{
    struct terminal terminal = terminal_open(stdout);
    terminal.depth = view->depth;
    return terminal;
}
