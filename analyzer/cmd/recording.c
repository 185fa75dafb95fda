#include "cmd/recording.h"

#include <fcntl.h>
#include <unistd.h>

#include "format/trace.h"

static uint64_t sample_argument(void)
{
    uint64_t bytes;
    if (!parse_size(optarg, &bytes) || !bytes || bytes > SAMPLE_BYTES_MAX)
        wrong_usage("--sample takes a size from 1 to 1GiB, such as 512KiB, not \"%s\"", optarg);
    return bytes;
}

bool take_record_option(struct record_options *options, int option)
{
    static const char sentinel_letters[] = {
        [SENTINEL_TEXT] = 'M', [SENTINEL_HEX] = 'X', [SENTINEL_FILE] = 'F', [SENTINEL_UTF16] = 'W'};
    const char *form = memchr(sentinel_letters, option, sizeof sentinel_letters);
    if (option == 'o')
        options->output = optarg;
    else if (option == 'A')
        options->allocator = optarg;
    else if (option == 'N')
        options->no_stacks = true;
    else if (option == 'B')
        options->sample_bytes = sample_argument();
    else if (option == 'S')
        options->scan = true;
    else if (option == 'U')
        options->scan = options->unaligned_pointers = true;
    else if (option == 'E')
        options->checkpoint_interval_ns = duration_argument("--checkpoint-every");
    else if (form)
        array_push(&options->sentinels, {optarg, form - sentinel_letters});
    else
        return false;
    return true;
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

void warn_of_recording(const struct record_options *options, const struct recording *recording)
{
    const char *trace = options->output;
    if (recording->fate != TRACE_IN_PLACE)
        complain("%s", recording->what_happened.message);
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
    if (recording->shim_error)
        complain("%s is incomplete: a process could not go on recording: %s", trace,
                 strerror(recording->shim_error));
    if (recording->write_error)
        complain("cannot finish %s: %s; the rest of it stays in %s" TRACE_SPOOL_SUFFIX, trace,
                 strerror(recording->write_error), trace);
    if (recording->interrupted)
        complain("%s is incomplete: a traced process is still running", trace);
}
