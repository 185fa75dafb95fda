/* What the commands share. Only they print errors and choose exit statuses. */
#pragma once

#include <getopt.h>

#include "base/spelling.h"
#include "base/units.h"
#include "output/terminal.h"
#include "replay/replay.h"

enum status {
    STATUS_FINE,
    STATUS_BROKEN,
    STATUS_UNUSABLE,
    STATUS_NO_VERDICT
};

/* The manual and the shell's completion are made from the help. So an option's row starts with two
 * spaces, two or more come before its description, and a value in lower case is meant literally. */
struct command {
    const char *name, *summary;
    const char *help, *example;
    int (*run)(int argc, char **argv); /* argv[0] is its name */
};

extern const struct command explain_cmd, record_cmd, attach_cmd, ctl_cmd, report_cmd, why_cmd,
    diff_cmd, check_cmd, policy_cmd, bench_cmd, compare_cmd, export_cmd, view_cmd, watch_cmd,
    pack_cmd, symbolize_cmd;

/* The one that is running. */
extern const struct command *current_command;

void print_help(const struct command *command);

/* Each prints a line on stderr. The last two then exit with STATUS_UNUSABLE. */
void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));
void warn_of(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void give_up(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void wrong_usage(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A row in a command's table of options. A row with no name ends the table. */
struct command_option {
    const char *name;
    char letter; /* of its short form, or 0 */

    /* One of these says what is done with it. */
    bool *flag; /* it has no value */
    const char **text;
    size_t *count; /* or with `choices`, the index of the chosen one */
    uint64_t *duration_ns;
    void (*take)(const struct command_option *option); /* reads optarg, `into` and `which` */

    const char *const *choices;
    size_t choice_count;
    void *into;
    int which;
    bool no_value; /* for `take` */
    bool *given;   /* or null; it is set if the option occurs */
};

#define CHOICES(names) .choices = (names), .choice_count = COUNT_OF(names)

/* Also deals with -h and with wrong options. The operands then start at argv[optind]. With
 * `options_first`, the first operand ends the options. */
void parse_options(int argc, char **argv, const struct command_option *options, bool options_first);

/* For a `take` function. */
size_t count_argument(const struct command_option *option);

/* The one operand that is left. */
const char *trace_operand(int argc, char **argv);

/* Gives up if the trace cannot be read. */
void replay_trace(struct run *run, const char *path, struct replay_options *options);

/* Whether a trace can be replayed a second time, as one from a pipe cannot. */
bool is_rereadable(const char *path);

/* For a command that reads its trace twice. A path that leads nowhere is left to the reader. */
void refuse_pipe(const char *path, const char *command);

/* Whether a path is a trace's file or a folder. A pipe can be read only once, so it is not. */
bool looks_like_trace(const char *path);

/* As replay_trace, with progress on a terminal, and then require_process. */
void load_run(struct run *run, const char *path, struct question question, const char *process);

/* Suggests what a mistyped value was meant to be: for the first of the names that the run lacks and
 * has a near one for. A name may be null. */
struct hint hint_from_run(const struct run *run, const char *const given[NAME_KINDS]);

#define HINT_FROM_RUN(run, ...) hint_from_run(run, (const char *const[NAME_KINDS]){__VA_ARGS__})

/* Gives up if the run has no process that `process` means, unless that is null. */
void require_process(const struct run *run, const char *path, const char *process);

/* The options of every command that shows what is in a trace. */
struct view_options {
    bool json;
    const char *process;
    size_t top, depth;
    bool top_given;
};

/* clang-format off */
#define VIEW_OPTIONS(view) \
    {"json", .flag = &(view)->json}, \
    {"top", .count = &(view)->top, .given = &(view)->top_given}, \
    {"depth", .count = &(view)->depth}, \
    {"process", .text = &(view)->process}
/* clang-format on */

struct terminal view_terminal(const struct view_options *view);

static inline enum folding view_folding(const struct view_options *view)
{
    return view->json ? FOLD_NOTHING : view->depth ? FOLD_TO_USER : FOLD_INTERPRETER;
}
