#include "cmd/output_file.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/command.h"

static char *unfinished_path, *final_path;

static void remove_unfinished(void)
{
    unlink(unfinished_path);
}

static void die_tidily(int number)
{
    remove_unfinished();
    signal(number, SIG_DFL);
    raise(number);
}

static void remove_unfinished_at_end(void)
{
    static const int signals[] = {SIGHUP, SIGINT, SIGTERM};
    atexit(remove_unfinished);
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (signal(signals[i], die_tidily) == SIG_IGN)
            signal(signals[i], SIG_IGN);
}

/* The file behind such a name is open already, and whoever opened it would not see a new one. */
static bool names_descriptor(const char *path)
{
    static const char *const prefixes[] = {"/dev/std", "/dev/fd/", "/proc/self/fd/"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncmp(path, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

FILE *output_file_open(const char *path, bool binary)
{
    struct stat status;
    if (!path || strcmp(path, "-") == 0) {
        if (binary && isatty(STDOUT_FILENO))
            wrong_usage("the output is not text: give a file with -o");
        return stdout;
    }
    bool exists = stat(path, &status) == 0;
    if (!exists || (S_ISREG(status.st_mode) && !names_descriptor(path))) {
        final_path = (exists ? realpath(path, NULL) : NULL) ?: format_string("%s", path);
        unfinished_path = format_string("%s.%d.part", final_path, getpid());
        remove_unfinished_at_end();
    }
    FILE *out = fopen(unfinished_path ?: path, "we");
    if (!out)
        give_up("cannot write %s: %m", path);
    if (exists && unfinished_path)
        fchmod(fileno(out), status.st_mode & ACCESSPERMS);
    return out;
}

void output_file_close(FILE *out, const char *path)
{
    if (fflush(out) != 0 || ferror(out) || (out != stdout && fclose(out) != 0) ||
        (final_path && rename(unfinished_path, final_path) != 0))
        give_up("cannot write %s: %m", path ?: "the output");
}

void spare_trace(const char *path, const char *trace)
{
    struct stat output, input;
    if (path && stat(path, &output) == 0 &&
        (strcmp(trace, STANDARD_INPUT) ? stat(trace, &input) : fstat(STDIN_FILENO, &input)) == 0 &&
        input.st_dev == output.st_dev && input.st_ino == output.st_ino)
        give_up("%s is the trace itself: choose another file", path);
}
