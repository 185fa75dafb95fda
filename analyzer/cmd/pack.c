#include "cmd/command.h"
#include "cmd/output_file.h"
#include "pack/packer.h"

static bool has_spool(const char *path)
{
    AUTO_FREE char *spool = format_string("%s" TRACE_SPOOL_SUFFIX, path);
    struct stat status;
    return (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) || stat(spool, &status) == 0;
}

/* A trace that is still being recorded would change between the two readings, and its writer would
 * go on with the replaced file. */
static void refuse_unfinished(const char *path, const struct run *replayed)
{
    if (!has_spool(path))
        return;
    ARRAY_EACH (each, &replayed->processes)
        if ((*each)->end.fate == FATE_RUNNING)
            give_up("cannot pack %s: pid %u is still running", path, (*each)->facts.pid);
}

static int run(int argc, char **argv)
{
    const char *output = NULL;
    const struct command_option options[] = {{"output", 'o', .text = &output}, {0}};
    parse_options(argc, argv, options, false);
    const char *path = trace_operand(argc, argv);
    if (!output)
        wrong_usage("pack needs a file to write: -o PACKED, which may be the trace itself");
    refuse_pipe(path, "pack");

    struct error error;
    CLEANUP(run_free) struct run replayed;
    load_run(&replayed, path, (struct question){.top = 1}, NULL);
    refuse_unfinished(path, &replayed);
    FILE *out = output_file_open_like(output, path);
    if (pack_trace(path, &replayed, fileno(out), progress_of_reading, &error) < 0)
        give_up("cannot pack %s: %s", path, error.message);
    progress_show(NULL);
    output_file_close_durably(out, output);
    return STATUS_FINE;
}

const struct command pack_cmd = {
    "pack", "make a finished trace smaller, for keeping",
    "usage: heapsake pack TRACE -o PACKED\n"
    "\n"
    "Writes a smaller trace with the same report, which every command reads. The times of single\n"
    "blocks become coarser. TRACE may be a folder; a file that is cut or damaged is refused.\n"
    "\n"
    "  -o, --output PACKED  where to write it; this may be TRACE itself\n",
    "  heapsake pack run.trace -o kept.trace\n", run};
