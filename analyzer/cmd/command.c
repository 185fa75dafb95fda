#include "cmd/command.h"

#include <sys/stat.h>

#include "base/text.h"

enum {
    OPTIONS_MAX = 40 /* of one command */
};

const struct command *current_command;

static __attribute__((format(printf, 2, 0))) void
print_complaint(const char *prefix, const char *format, va_list arguments)
{
    AUTO_FREE char *message = vformat_string(format, arguments);
    AUTO_FREE char *safe = text_for_terminal(message, 0);
    progress_show(NULL);
    fprintf(stderr, "heapsake: %s%s\n", prefix, safe);
}

#define PRINT_COMPLAINT(prefix, format) \
    do { \
        va_list arguments; \
        va_start(arguments, format); \
        print_complaint(prefix, format, arguments); \
        va_end(arguments); \
    } while (0)

void complain(const char *format, ...)
{
    PRINT_COMPLAINT("", format);
}

void warn_of(const char *format, ...)
{
    PRINT_COMPLAINT("warning: ", format);
}

void give_up(const char *format, ...)
{
    PRINT_COMPLAINT("", format);
    exit(STATUS_UNUSABLE);
}

void wrong_usage(const char *format, ...)
{
    PRINT_COMPLAINT("", format);
    fprintf(stderr, "See `heapsake %s%s--help`.\n", current_command ? current_command->name : "",
            current_command ? " " : "");
    exit(STATUS_UNUSABLE);
}

void print_help(const struct command *command)
{
    printf("%s\nExample:\n%s", command->help, command->example);
}

static struct hint hint_of_option(const char *word, const struct option *options)
{
    const char *name = word + strspn(word, "-");
    AUTO_FREE char *typed = format_string("%.*s", (int)strcspn(name, "="), name);
    struct spelling spelling = {.word = typed};
    for (const struct option *option = options; option->name; option++)
        spelling_offer(&spelling, option->name);
    /* A right name with the wrong number of dashes is a slip too. */
    spelling.word = spelling.distance ? typed : word;
    return spelling_hint(&spelling, "--");
}

/* `word` is where getopt_long began. It passed over operands, and moved only earlier words. */
static _Noreturn void refuse_option(char **word, const struct option *options)
{
    while ((*word)[0] != '-' || !(*word)[1])
        word++;
    if ((*word)[1] == '-' && optopt)
        wrong_usage("%.*s takes no value", (int)strcspn(*word, "="), *word);
    wrong_usage("%s does not take %s%s", current_command->name, *word,
                hint_of_option(*word, options).text);
}

size_t count_argument(const struct command_option *option)
{
    uint64_t count;
    if (!parse_count(optarg, &count))
        wrong_usage("--%s takes a whole number, not \"%s\"", option->name, optarg);
    return count;
}

static size_t choice_argument(const struct command_option *option)
{
    const char *const *names = option->choices;
    size_t count = option->choice_count;
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(names[i], optarg) == 0)
            return i;
    AUTO_FREE char *list = format_string("%s", names[0]);
    for (size_t i = 1; i < count; i++) {
        AUTO_FREE char *before = list;
        list = format_string("%s%s%s", before, i + 1 < count ? ", " : " or ", names[i]);
    }
    wrong_usage("--%s takes %s, not \"%s\"%s", option->name, list, optarg,
                spelling_hint_among(optarg, names, count).text);
}

static void take_option(const struct command_option *option)
{
    if (option->flag)
        *option->flag = true;
    else if (option->text)
        *option->text = optarg;
    else if (option->count)
        *option->count = option->choices ? choice_argument(option) : count_argument(option);
    else if (option->take)
        option->take(option);
    else if (!parse_duration(optarg, option->duration_ns))
        wrong_usage("--%s takes a time from 1ms to 1000h, such as 2s, 500ms or 5m, not \"%s\"",
                    option->name, optarg);
    if (option->given)
        *option->given = true;
}

void parse_options(int argc, char **argv, const struct command_option *options, bool options_first)
{
    /* getopt_long gives an option's letter, or for one that has none, a code above any letter. */
    struct option known[OPTIONS_MAX + 2] = {0};
    char letters[2 * OPTIONS_MAX + sizeof "+:h"],
        *end = stpcpy(letters, options_first ? "+:h" : ":h");
    int count = 0;
    for (const struct command_option *row = options; row->name; row++, count++) {
        assert(count < OPTIONS_MAX);
        int value = row->flag || row->no_value ? no_argument : required_argument;
        known[count] = (struct option){row->name, value, .val = row->letter ?: 0x100 + count};
        if (row->letter)
            end += sprintf(end, "%c%s", row->letter, value ? ":" : "");
    }
    known[count] = (struct option){"help", no_argument, .val = 'h'};

    for (int start = optind, code; (code = getopt_long(argc, argv, letters, known, NULL)) >= 0;
         start = optind) {
        if (code == 'h') {
            print_help(current_command);
            exit(STATUS_FINE);
        }
        if (code == ':')
            wrong_usage("%s needs a value", argv[optind - 1]);
        if (code == '?')
            refuse_option(argv + start, known);
        for (int i = 0; i < count; i++)
            if (known[i].val == code)
                take_option(&options[i]);
    }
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

void replay_trace(struct run *run, const char *path, struct replay_options *options)
{
    struct error error;
    if (run_load(run, path, options, &error) < 0)
        give_up("%s", error.message);
    progress_show(NULL);
}

bool is_rereadable(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
}

void refuse_pipe(const char *path, const char *command)
{
    if (strcmp(path, STANDARD_INPUT) == 0 || (access(path, F_OK) == 0 && !is_rereadable(path)))
        give_up("%s reads its trace twice, so that cannot be a pipe", command);
}

void load_run(struct run *run, const char *path, struct question question, const char *process)
{
    replay_trace(run, path, &(struct replay_options){progress_of_reading, .question = question});
    require_process(run, path, process);
}

static void offer(void *spellings, enum name_kind kind, const char *name, const void *named)
{
    (void)named;
    struct spelling *spelling = (struct spelling *)spellings + kind;
    if (spelling->word)
        spelling_offer(spelling, name);
}

struct hint hint_from_run(const struct run *run, const char *const given[NAME_KINDS])
{
    struct spelling spellings[NAME_KINDS];
    for (size_t kind = 0; kind < NAME_KINDS; kind++)
        spellings[kind] = (struct spelling){.word = given[kind]};
    ARRAY_EACH (process, &run->processes)
        process_each_name(*process, offer, spellings);

    struct hint hint = {""};
    for (size_t kind = 0; kind < NAME_KINDS && !*hint.text; kind++)
        hint = spelling_hint(&spellings[kind], "");
    return hint;
}

void require_process(const struct run *run, const char *path, const char *process)
{
    ARRAY_EACH (each, &run->processes)
        if (process_matches(*each, process))
            return;
    if (process)
        give_up("%s has no process \"%s\"; `heapsake report` lists them%s", path, process,
                HINT_FROM_RUN(run, [NAME_OF_PROCESS] = process).text);
}

struct terminal view_terminal(const struct view_options *view)
{
    struct terminal terminal = terminal_open(stdout);
    terminal.depth = view->depth;
    return terminal;
}

bool looks_like_trace(const char *path)
{
    struct stat status = {0};
    char start[TRACE_MAGIC_SIZE] = "";
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    bool marked =
        file && fread(start, sizeof start, 1, file) && !memcmp(start, TRACE_MAGIC, sizeof start);
    if (file)
        fclose(file);
    return marked || S_ISDIR(status.st_mode);
}
