#include "cmd/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "cmd/command.h"

static char *unfinished_path, *final_path;
static bool is_unnamed; /* the file is not linked at unfinished_path yet */
static int appended_fd = -1;
static off_t appended_at;

static void remove_unfinished(void)
{
    if (unfinished_path)
        unlink(unfinished_path);
    if (appended_fd >= 0 && ftruncate(appended_fd, appended_at) != 0)
        return; /* A pipe or a device cannot be truncated. */
}

/* Past a limit on file size, a write must fail and not kill. Unlike SIG_IGN, a handler is not
 * passed on to a program that the command starts. */
static void let_write_fail(int number)
{
    (void)number;
}

static void remove_and_die(int number)
{
    remove_unfinished();
    signal(number, SIG_DFL);
    raise(number);
}

static void remove_unfinished_at_end(void)
{
    static const int signals[] = {SIGHUP, SIGINT, SIGTERM};
    atexit(remove_unfinished);
    if (signal(SIGXFSZ, let_write_fail) == SIG_IGN)
        signal(SIGXFSZ, SIG_IGN);
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (signal(signals[i], remove_and_die) == SIG_IGN)
            signal(signals[i], SIG_IGN);
}

/* A path such as /dev/stdout is written in place: whoever has that file open would not see a
 * replacement. */
static bool names_descriptor(const char *path)
{
    static const char *const prefixes[] = {"/dev/std", "/dev/fd/", "/proc/self/fd/"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (starts_with(path, prefixes[i]))
            return true;
    return false;
}

/* A file with no name, which not even SIGKILL can leave behind, and which can later be linked at
 * `path`. Null if that path is unusable, if its file system has no such files, or without /proc. */
static FILE *open_unnamed(const char *path)
{
    if (access(path, F_OK) == 0 || errno != ENOENT || access("/proc/self/fd", X_OK) != 0)
        return NULL;
    AUTO_FREE char *folder = format_string("%.*s.", (int)(basename(path) - path), path);
    int fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    return fd < 0 ? NULL : must_exist(fdopen(fd, "w"));
}

bool names_stdout(const char *path)
{
    return path && strcmp(path, "-") == 0;
}

FILE *output_file_open(const char *path, bool binary)
{
    struct stat status;
    if (!path || names_stdout(path)) {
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
    FILE *out = final_path ? open_unnamed(unfinished_path) : NULL;
    is_unnamed = out;
    out = out ?: fopen(unfinished_path ?: path, "we");
    if (!out)
        give_up("cannot write %s: %m", path);
    if (exists && unfinished_path)
        fchmod(fileno(out), status.st_mode & ACCESSPERMS);
    return out;
}

FILE *output_file_open_like(const char *path, const char *original)
{
    struct stat status;
    mode_t mask = umask(0077);
    umask(stat(original, &status) == 0 ? mask | (~status.st_mode & 0077) : mask);
    FILE *out = output_file_open(path, true);
    umask(mask);
    return out;
}

void output_file_show(FILE *out)
{
    AUTO_FREE char *link = format_string("/proc/self/fd/%d", fileno(out));
    if (is_unnamed && linkat(AT_FDCWD, link, AT_FDCWD, unfinished_path, AT_SYMLINK_FOLLOW) != 0)
        give_up("cannot write %s: %m", final_path);
    is_unnamed = false;
}

FILE *output_file_create(const char *path)
{
    if (!path || names_stdout(path))
        return stdout;
    remove_unfinished_at_end();
    FILE *out = fopen(path, "wxe");
    if (!out)
        give_up("cannot create %s: %m", path);
    unfinished_path = format_string("%s", path);
    return out;
}

FILE *output_file_append(const char *path)
{
    if (names_stdout(path))
        return stdout;
    remove_unfinished_at_end();
    FILE *out = fopen(path, "ae");
    if (!out)
        give_up("cannot write %s: %m", path);
    /* Unbuffered, or after a failure `exit` would flush into the file that was just truncated. */
    setvbuf(out, NULL, _IONBF, 0);
    appended_at = lseek(fileno(out), 0, SEEK_END);
    appended_fd = fileno(out);
    return out;
}

void output_file_close(FILE *out, const char *path)
{
    output_file_show(out);
    if (fflush(out) != 0 || ferror(out) || (out != stdout && fclose(out) != 0) ||
        (final_path && rename(unfinished_path, final_path) != 0))
        give_up("cannot write %s: %m", path ?: "the output");
    char *unfinished = unfinished_path;
    unfinished_path = NULL; /* before it is freed, since the signal handler reads it */
    appended_fd = -1;
    free(unfinished);
    free(final_path);
    final_path = NULL;
}

void output_file_close_durably(FILE *out, const char *path)
{
    if (fsync(fileno(out)) != 0 && errno != EINVAL) /* A pipe has nothing to sync. */
        give_up("cannot write %s: %m", path);
    output_file_close(out, path);
}

void spare_input(const char *path, const char *source, const char *what)
{
    struct stat output, input;
    if (!path || !source || stat(path, &output) != 0 || !S_ISREG(output.st_mode))
        return;
    int result =
        strcmp(source, STANDARD_INPUT) ? stat(source, &input) : fstat(STDIN_FILENO, &input);
    if (result == 0 && input.st_dev == output.st_dev && input.st_ino == output.st_ino)
        give_up("%s is the %s itself: choose another file", path, what);
}
