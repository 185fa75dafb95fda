#include <fcntl.h>
#include <unistd.h>

#include "cmd/command.h"
#include "cmd/output_file.h"
#include "output/naming_text.h"
#include "symbols/debug_folders.h"
#include "symbols/debug_servers.h"
#include "trace/reader.h"

static void take_folder(const struct command_option *option)
{
    struct error error;
    if (debug_folders_add(option->into, optarg, &error) < 0)
        give_up("--debug-dir: %s", error.message);
}

/* `record` would go on writing to the file that was replaced. */
static void spare_unfinished(const char *path, const char *output)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && is_being_recorded(fd))
        spare_input(output, path, "unfinished trace");
    close(fd);
}

static int run(int argc, char **argv)
{
    const char *output = NULL;
    bool asks_servers = false;
    CLEANUP(debug_folders_free) struct debug_folders folders = {0};
    const struct command_option options[] = {{"output", 'o', .text = &output},
                                             {"debug-dir", .take = take_folder, .into = &folders},
                                             {"debuginfod", .flag = &asks_servers},
                                             {0}};
    parse_options(argc, argv, options, false);
    const char *path = trace_operand(argc, argv);
    if (!output)
        wrong_usage("symbolize needs a file to write: -o NAMED, which may be the trace itself");
    refuse_pipe(path, "symbolize");
    spare_unfinished(path, output);

    struct error error;
    struct file_search search = {SYSTEM_DEBUG_ROOT, .folders = &folders};
    if (asks_servers && !(search.servers = debug_servers_open(progress_show, &error)))
        give_up("%s", error.message);
    FILE *out = output_file_open_like(output, path);
    CLEANUP(renaming_free) struct renaming renaming;
    if (rename_trace(path, &search, fileno(out), progress_of_reading, &renaming, &error) < 0)
        give_up("%s", error.message);
    progress_show(NULL);
    output_file_close_durably(out, output);

    struct terminal terminal = terminal_open(names_stdout(output) ? stderr : stdout);
    print_renaming(&terminal, &renaming);
    fflush(stdout);
    if (renaming.gap)
        warn_of("%s is incomplete, and so is the result: %s", path, renaming.gap);
    if (search.servers && debug_servers_failure(search.servers))
        warn_of("a request to a server in DEBUGINFOD_URLS failed: %s",
                strerror(debug_servers_failure(search.servers)));
    debug_servers_close(search.servers);
    return STATUS_FINE;
}

const struct command symbolize_cmd = {
    "symbolize", "add names, lines and types to the trace of a stripped program",
    "usage: heapsake symbolize TRACE [--debug-dir FOLDER]... [--debuginfod] -o NAMED\n"
    "\n"
    "Writes the trace with all that debug files add to it: functions, lines, variables and types.\n"
    "A file is used only if its build-id is that of the traced module. They are looked for where\n"
    "the modules were, in /usr/lib/debug, and where these options say.\n"
    "\n"
    "  --debug-dir FOLDER  a .build-id tree, an unpacked package, or any folder with debug files "
    "or\n"
    "                      unstripped binaries in it; it may be given several times\n"
    "  --debuginfod        also ask the servers in DEBUGINFOD_URLS; no other command asks them\n"
    "  -o, --output NAMED  where to write it; this may be TRACE itself\n",
    "  heapsake symbolize run.trace --debug-dir . -o named.trace\n", run};
