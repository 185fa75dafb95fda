#include "cmd/trace_path.h"

#include <sys/utsname.h>
#include <unistd.h>

#include "cmd/command.h"
#include "format/path_pattern.h"

void fill_in_output_for(struct record_options *options, uint32_t pid)
{
    static struct filled_path filled;
    if (!options->output || !strchr(options->output, '{'))
        return;
    struct utsname system = {0};
    uname(&system);
    AUTO_FREE char *number = format_string("%u", pid);
    if (!path_fill(&filled, options->output,
                   &(struct path_values){system.nodename, number, environ}))
        give_up("cannot fill in %s at %.*s: %s", options->output, (int)filled.part_size,
                filled.part, filled.problem);
    options->output = filled.path;
    options->path_labels = *filled.labels ? filled.labels : NULL;
}

void fill_in_output(struct record_options *options)
{
    fill_in_output_for(options, getpid());
    if (options->path_labels)
        complain("writing to %s", options->output);
}
