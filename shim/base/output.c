#include "base/output.h"

#include <sys/uio.h>
#include <sys/utsname.h>

#include "base/sys.h"
#include "base/text.h"
#include "format/spool.h"

/* A path that starts so is taken as it is. Children get theirs so if it has a brace, since it has
 * been filled in once already. */
#define LITERAL_PREFIX "/./"

/* It holds copies, because a server may overwrite its environment with a process title and then
 * fork. */
static struct filled_path filled;

/* Discards the fatal signal that follows a write to a closed pipe or past the size limit. */
static void take_back_signal(long write_result)
{
    if (write_result != -EPIPE && write_result != -EFBIG)
        return;
    uint64_t set = signal_bit(write_result == -EPIPE ? SIGPIPE : SIGXFSZ);
    SYS(SYS_rt_sigtimedwait, &set, NULL, &(struct timespec){0}, sizeof set);
}

void output_complain(const char *before, const char *subject, size_t size, const char *cause)
{
    const char *parts[] = {
        "heapsake: this process is not traced: ", before, subject, ": ", cause, "\n"};
    struct iovec vector[COUNT_OF(parts)];
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        vector[i] =
            (struct iovec){(void *)parts[i], parts[i] == subject ? size : strlen(parts[i] ?: "")};
    take_back_signal(SYS(SYS_writev, STDERR_FILENO, vector, COUNT_OF(vector)));
}

static bool fill(const char *pattern, char **environment)
{
    struct utsname system = {0};
    char pid[sizeof "4294967295"];
    if (strchr(pattern, '{')) /* A sandbox may forbid it, so a plain path does without. */
        SYS(SYS_uname, &system);
    text_put_number(pid, SYS(SYS_getpid), 10);
    return path_fill(&filled, pattern, &(struct path_values){system.nodename, pid, environment});
}

static void take_labels(char **environment)
{
    for (; *environment; environment++) {
        const char *labels = *environment;
        if (text_skip(&labels, VARIABLE_PATH_LABELS "=") && strlen(labels) < sizeof filled.labels)
            stpcpy(filled.labels, labels);
    }
}

/* The result goes back into the environment, so that a child joins the same trace, though it has
 * another pid or starts in another folder. */
const char *output_find(char **entry, char **environment, bool is_recorded)
{
    static char own_entry[sizeof VARIABLE_OUTPUT "=" LITERAL_PREFIX + 2 * (size_t)PATH_MAX];
    const char *given = entry ? *entry + strlen(VARIABLE_OUTPUT "=") : "", *path = given;
    filled.labels[0] = '\0';
    if (!*path || strlen(path) >= PATH_MAX)
        return *path ? path : NULL;
    bool is_literal = is_recorded || !strncmp(path, LITERAL_PREFIX, strlen(LITERAL_PREFIX));
    if (is_recorded)
        take_labels(environment);
    if (!is_literal && !fill(path, environment)) {
        output_complain("cannot fill in " VARIABLE_OUTPUT " at ", filled.part, filled.part_size,
                        filled.problem);
        return NULL;
    }
    path = is_literal ? path : filled.path;

    char *absolute = stpcpy(own_entry, VARIABLE_OUTPUT "="), *end = absolute;
    if (*path != '/' && SYS(SYS_getcwd, absolute, PATH_MAX) >= 0)
        end = stpcpy(absolute + strlen(absolute), "/");
    stpcpy(end, path);
    if (!is_literal && *absolute == '/' && strchr(absolute, '{')) {
        memmove(absolute + strlen(LITERAL_PREFIX) - 1, absolute, strlen(absolute) + 1);
        memcpy(absolute, LITERAL_PREFIX, sizeof LITERAL_PREFIX - 1);
    }
    if (strcmp(absolute, given) != 0)
        *entry = own_entry;
    return absolute;
}

const char *output_labels(void)
{
    return filled.labels;
}
