#include "cmd/recording.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/text.h"
#include "model/owner_rule.h"

void take_sample(const struct command_option *option)
{
    uint64_t *bytes = option->into;
    if (!parse_size(optarg, bytes) || !*bytes || *bytes > SAMPLE_BYTES_MAX)
        wrong_usage("--sample takes a size from 1 to 1GiB, such as 512KiB, not \"%s\"", optarg);
}

static void tell_of_stop(const char *message)
{
    complain("%s", message);
}

void take_max_size(const struct command_option *option)
{
    struct record_options *wanted = option->into;
    if (!parse_size(optarg, &wanted->max_bytes) || wanted->max_bytes < CAP_BYTES_MIN ||
        wanted->max_bytes >= INT64_MAX)
        wrong_usage("--max-size takes a size of at least 1MiB, such as 256MiB, not \"%s\"", optarg);
    wanted->shorten = trace_shorten;
    wanted->on_stop = tell_of_stop;
}

static void add_owner_rule(struct record_options *options, const char *rule)
{
    if (!is_among(rule, options->owner_rules.items, options->owner_rules.count))
        array_push(&options->owner_rules, rule);
}

void take_owner_rule(const struct command_option *option)
{
    if (!owner_rule_is_valid(optarg))
        wrong_usage("--owner-of takes " OWNER_RULE_FORMS
                    ", in one line of up to %d bytes, not \"%.100s\"",
                    NAME_BYTES_MAX, optarg);
    add_owner_rule(option->into, optarg);
}

void record_options_add_policy(struct record_options *options, const struct policy *policy)
{
    options->scan |= policy_needs_scan(policy) && !options->sample_bytes;
    ARRAY_EACH (rule, &policy->owner_rules)
        add_owner_rule(options, *rule);
}

void take_growth(const struct command_option *option)
{
    uint64_t *percent = option->into;
    size_t length = strlen(optarg);
    AUTO_FREE char *number =
        must_exist(strndup(optarg, length - (length && optarg[length - 1] == '%')));
    if (!parse_count(number, percent) || !*percent || *percent > GROWTH_PERCENT_MAX)
        wrong_usage("--checkpoint-on-growth takes a whole percentage from 1 to %d, such as 25, not "
                    "\"%s\"",
                    GROWTH_PERCENT_MAX, optarg);
}

void take_threshold(const struct command_option *option)
{
    uint64_t *bytes = option->into;
    if (!parse_size(optarg, bytes) || !*bytes || *bytes >= INT64_MAX)
        wrong_usage("--checkpoint-above takes a size above 0, such as 512MiB, not \"%s\"", optarg);
}

void take_unaligned(const struct command_option *option)
{
    struct record_options *wanted = option->into;
    wanted->scan = wanted->unaligned_pointers = true;
}

void take_sentinel(const struct command_option *option)
{
    struct record_options *wanted = option->into;
    array_push(&wanted->sentinels, {optarg, option->which});
}

char **split_off_command(int *argc, char **argv)
{
    for (int i = 1; i < *argc; i++) {
        if (strcmp(argv[i], "--") == 0) {
            *argc = i;
            return argv + i + 1;
        }
    }
    return NULL;
}

void require_trace_or_command(const struct record_options *options, bool has_record_options,
                              int argc)
{
    const char *name = current_command->name;
    if (options->command && optind < argc)
        wrong_usage("%s takes a trace or a command, not both", name);
    if (options->command && !*options->command)
        wrong_usage("%s needs a command after --", name);
    if (!options->command && has_record_options)
        wrong_usage("the options of record need a command, after --");
}

int record_with_output(const struct record_options *options, int output,
                       struct recording *recording, struct error *error)
{
    fflush(stdout);
    int own_output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    dup2(output, STDOUT_FILENO);
    int result = record_command(options, false, recording, error);
    dup2(own_output, STDOUT_FILENO);
    close(own_output);
    if (result == 0 && recording->fate != TRACE_IN_PLACE)
        return fail(error, "%s", recording->what_happened.message);
    return result;
}

const char *record_or_give_up(const struct record_options *options, bool is_taken)
{
    struct error error;
    if (record_with_output(options, is_taken ? STDERR_FILENO : STDOUT_FILENO,
                           &(struct recording){0}, &error) < 0)
        give_up("%s", error.message);
    return options->output;
}

void warn_of_storing(const char *trace, const struct recording *recording)
{
    if (recording->fate != TRACE_IN_PLACE)
        complain("%s", recording->what_happened.message);
    if (recording->fate >= TRACE_LOST)
        return;
    if (recording->shim_error)
        complain("%s is incomplete: a process could not go on recording: %s", trace,
                 describe_loss(recording->shim_error));
    if (recording->write_error)
        complain("cannot finish %s: %s; the rest of it stays in %s" TRACE_SPOOL_SUFFIX, trace,
                 strerror(recording->write_error), trace);
}
