#include "cmd/scratch.h"

#include <sys/stat.h>
#include <unistd.h>

#include "cmd/command.h"
#include "trace/spool.h"

static char *scratch_folder;
static ARRAY(char *) scratch_paths;

static void remove_scratch(void)
{
    ARRAY_EACH (path, &scratch_paths) {
        AUTO_FREE char *spool = format_string("%s" TRACE_SPOOL_SUFFIX, *path);
        spool_remove(spool);
        unlink(*path);
    }
    rmdir(scratch_folder);
}

const char *scratch_path(const char *name)
{
    if (!scratch_folder) {
        const char *parent = getenv("TMPDIR");
        parent = parent && *parent ? parent : P_tmpdir;
        scratch_folder = format_string("%s/heapsake-XXXXXX", parent);
        if (!mkdtemp(scratch_folder))
            give_up("cannot make a folder in %s: %m; set TMPDIR to another", parent);
        atexit(remove_scratch);
    }
    array_push(&scratch_paths, format_string("%s/%s", scratch_folder, name));
    return *array_last(&scratch_paths);
}

const char *readable_twice(const char *path)
{
    struct stat status;
    bool is_input = strcmp(path, STANDARD_INPUT) == 0;
    if (is_input ? isatty(STDIN_FILENO) : stat(path, &status) != 0 || !S_ISFIFO(status.st_mode))
        return path;
    const char *kept = scratch_path("input");
    char buffer[1 << 16];
    FILE *from = is_input ? stdin : fopen(path, "re"), *to = from ? fopen(kept, "we") : NULL;
    for (size_t size; to && (size = fread(buffer, 1, sizeof buffer, from));)
        fwrite(buffer, 1, size, to);
    if (!to || ferror(from) || ferror(to) || fclose(to) != 0 || (!is_input && fclose(from) != 0))
        give_up("cannot copy %s to %s: %m", is_input ? "the standard input" : path, kept);
    return kept;
}
