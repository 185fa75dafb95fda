#include "cmd/recording.h"

#include "format/trace.h"

bool take_record_option(struct record_options *options, int option)
{
    if (option == 'o')
        options->output = optarg;
    else if (option == 'A')
        options->allocator = optarg;
    else if (option == 'S')
        options->scan = true;
    else if (option == 'M')
        array_push(&options->sentinels, optarg);
    else
        return false;
    return true;
}

void warn_of_recording(const struct record_options *options, const struct recording *recording)
{
    const char *trace = options->output;
    if (recording->not_loaded)
        complain("%s was not traced: a program that is static or setuid does not load the shim",
                 options->command[0]);
    if (recording->bypassed)
        complain("%s is incomplete: a program has a malloc of its own, ahead of the shim's", trace);
    if (recording->shim_error)
        complain("%s is incomplete: a process could not go on recording: %s", trace,
                 strerror(recording->shim_error));
    if (recording->write_error)
        complain("cannot finish %s: %s; the rest of it stays in %s" TRACE_SPOOL_SUFFIX, trace,
                 strerror(recording->write_error), trace);
    if (recording->interrupted)
        complain("%s is incomplete: a traced process is still running", trace);
}
