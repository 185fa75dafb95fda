/* What the commands share. Only they print errors and choose exit statuses. */
#pragma once

#include <getopt.h>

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

extern const struct command record_cmd, ctl_cmd, report_cmd, why_cmd, diff_cmd, check_cmd,
    policy_cmd, bench_cmd, compare_cmd, export_cmd, view_cmd, watch_cmd, pack_cmd;

/* The one that is running. */
extern const struct command *current_command;

void print_help(const struct command *command);

/* Each prints a line on stderr. The last two then exit with STATUS_UNUSABLE. */
void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void give_up(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void wrong_usage(const char *format, ...) __attribute__((format(printf, 1, 2)));

#define HELP_OPTION \
    { \
        "help", no_argument, NULL, 'h' \
    }

/* getopt_long, which here deals with -h and with wrong options itself. */
int next_option(int argc, char **argv, const char *letters, const struct option *options);

/* The current option's argument. */
size_t count_argument(const char *option);
uint64_t duration_argument(const char *option); /* in nanoseconds */
size_t choice_argument(const char *option, const char *const *names, size_t count); /* its index */

/* The one operand that is left. */
const char *trace_operand(int argc, char **argv);

/* Gives up if the trace cannot be read. */
void replay_trace(struct run *run, const char *path, struct replay_options *options);

/* Whether a trace can be replayed a second time, as one from a pipe cannot. */
bool is_rereadable(const char *path);

/* As replay_trace, with progress on a terminal, and then require_process. */
void load_run(struct run *run, const char *path, struct question question, const char *process);

/* Gives up if the run has no process that `process` means, unless that is null. */
void require_process(const struct run *run, const char *path, const char *process);

/* The options of every command that shows what is in a trace. */
struct view_options {
    bool json;
    const char *process;
    size_t top, depth;
    bool top_given;
};

#define VIEW_OPTIONS \
    {"json", no_argument, NULL, 'j'}, {"top", required_argument, NULL, 't'}, \
        {"depth", required_argument, NULL, 'd'}, \
    { \
        "process", required_argument, NULL, 'p' \
    }

void take_view_option(struct view_options *view, int option);
struct terminal view_terminal(const struct view_options *view);
