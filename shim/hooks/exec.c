/* Hooks every function that starts a program. libc's variants call each other directly, so each
 * needs its own hook. They record that an image is expected, so that an untraced one shows. */
#include <stdarg.h>
#include <string.h>

#include "base/lookup.h"
#include "base/rebind.h"
#include "hooks/checkpoint_request.h"
#include "hooks/children.h"
#include "hooks/entry.h"
#include "hooks/exit.h"
#include "hooks/real.h"
#include "hooks/startup.h"
#include "writer/notes.h"

/* Whether a program that gets this environment will load the shim, and write into this run. */
static bool passes_shim_on(char *const environment[])
{
    bool preloads = false, same_run = false;
    if (!sys_readable((uintptr_t)environment))
        return false;
    for (; *environment; environment++) {
        const char *entry = *environment, *output = entry + strlen(VARIABLE_OUTPUT "=");
        preloads |=
            strncmp(entry, "LD_PRELOAD=", strlen("LD_PRELOAD=")) == 0 && strstr(entry, "heapsake");
        same_run |= strncmp(entry, VARIABLE_OUTPUT "=", output - entry) == 0 &&
                    strcmp(output, host.output) == 0;
    }
    return preloads && same_run;
}

static void note_program(struct lane *lane, enum note_type type, pid_t pid, const char *program,
                         char *const environment[])
{
    /* Leave a bad pointer for the kernel to reject. A long command is cut, with no warning. */
    size_t size = sys_readable((uintptr_t)program & -8) ? strlen(program) : 0;
    control->spawns += type == NOTE_SPAWN;
    NOTE(lane, type, .numbers = {pid, !passes_shim_on(environment)}, .bytes = program,
         .size = size < NAME_BYTES_MAX ? size : NAME_BYTES_MAX);
}

static void before_exec(const char *program, char *const environment[])
{
    WITH_LANE (lane) {
        if (image_is_own()) {
            note_program(lane, NOTE_EXEC, 0, program, environment);
            exit_mark(lane, ENDING_EXEC);
            checkpoint_requests_drain();
        } else if (!host.attached) {
            children_expect();
            note_program(lane, NOTE_SPAWN, (pid_t)SYS(SYS_getpid), program, environment);
        }
    }
}

static int after_failed_exec(int result)
{
    WITH_LANE (lane) {
        if (image_is_own()) {
            control->ending = ENDING_NONE;
        } else if (!host.attached) {
            control->spawns--;
            NOTE(lane, NOTE_SPAWN_FAILED, .numbers = {SYS(SYS_getpid)});
        }
    }
    return result;
}

static int exec_file(const char *path, char *const arguments[], char *const environment[])
{
    before_exec(path, environment);
    return after_failed_exec(real.execve(path, arguments, environment));
}

static int exec_on_path(const char *file, char *const arguments[], char *const environment[])
{
    before_exec(file, environment);
    return after_failed_exec(real.execvpe(file, arguments, environment));
}

EXPORT int execve(const char *path, char *const arguments[], char *const environment[])
{
    return exec_file(path, arguments, environment);
}

EXPORT int execv(const char *path, char *const arguments[])
{
    return exec_file(path, arguments, environ);
}

EXPORT int execvpe(const char *file, char *const arguments[], char *const environment[])
{
    return exec_on_path(file, arguments, environment);
}

EXPORT int execvp(const char *file, char *const arguments[])
{
    return exec_on_path(file, arguments, environ);
}

EXPORT int fexecve(int fd, char *const arguments[], char *const environment[])
{
    before_exec("a file given by its descriptor", environment);
    return after_failed_exec(real.fexecve(fd, arguments, environment));
}

EXPORT int execveat(int folder, const char *path, char *const arguments[],
                    char *const environment[], int flags)
{
    before_exec(path, environment);
    return after_failed_exec(real.execveat(folder, path, arguments, environment, flags));
}

static int exec_list(__typeof__(exec_file) *exec, const char *program, const char *first,
                     va_list rest, bool environment_follows)
{
    va_list counting;
    va_copy(counting, rest);
    size_t count = 1;
    while (va_arg(counting, char *))
        count++;
    va_end(counting);

    char *arguments[count + 1];
    arguments[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        arguments[i] = va_arg(rest, char *);
    return exec(program, arguments, environment_follows ? va_arg(rest, char **) : environ);
}

#define DEFINE_LIST_FORM(name, exec, environment_follows) \
    EXPORT int name(const char *program, const char *first, ...) \
    { \
        va_list rest; \
        va_start(rest, first); \
        int result = exec_list(exec, program, first, rest, environment_follows); \
        va_end(rest); \
        return result; \
    }

DEFINE_LIST_FORM(execl, exec_file, false)
DEFINE_LIST_FORM(execle, exec_file, true)
DEFINE_LIST_FORM(execlp, exec_on_path, false)

static void expect_child(pid_t pid, const char *program, char *const environment[])
{
    WITH_LANE (lane)
        note_program(lane, NOTE_SPAWN, pid, program, environment);
}

/* glibc 2.39 added these, which return a descriptor in place of the pid. They are rebound and not
 * exported, since an export would make a program on an older glibc think that they exist. */
static __typeof__(posix_spawn) *real_pidfd_spawn, *real_pidfd_spawnp;
static pid_t (*pid_of_descriptor)(int);

/* Returns 0 if the pid is unknown. */
static pid_t pid_from_descriptor(int descriptor)
{
    int saved_errno = errno;
    pid_t pid = pid_of_descriptor ? pid_of_descriptor(descriptor) : 0;
    errno = saved_errno;
    return pid > 0 ? pid : 0;
}

#define DEFINE_SPAWN(declaration, spawn, pid) \
    declaration(pid_t *child, const char *program, const posix_spawn_file_actions_t *actions, \
                const posix_spawnattr_t *attributes, char *const arguments[], \
                char *const environment[]) \
    { \
        pid_t made; \
        hook_prepare(); \
        children_expect(); \
        int error = spawn(child ?: &made, program, actions, attributes, arguments, environment); \
        if (!error) \
            expect_child(pid(child ? *child : made), program, environment); \
        return error; \
    }

DEFINE_SPAWN(EXPORT int posix_spawn, real.posix_spawn, )
DEFINE_SPAWN(EXPORT int posix_spawnp, real.posix_spawnp, )
DEFINE_SPAWN(static int spawn_with_descriptor, real_pidfd_spawn, pid_from_descriptor)
DEFINE_SPAWN(static int spawnp_with_descriptor, real_pidfd_spawnp, pid_from_descriptor)

void exec_hooks_register(void)
{
    const struct rebinding rows[] = {{"pidfd_spawn", spawn_with_descriptor, host.libc.start,
                                      .original = (void **)&real_pidfd_spawn},
                                     {"pidfd_spawnp", spawnp_with_descriptor, host.libc.start,
                                      .original = (void **)&real_pidfd_spawnp}};
    pid_of_descriptor = lookup_in(host.libc.start, "pidfd_getpid").address;
    rebind(rows, COUNT_OF(rows));
}

EXPORT int system(const char *command)
{
    expect_child(0, command, environ);
    children_expect();
    return real.system(command);
}

EXPORT FILE *popen(const char *command, const char *mode)
{
    hook_prepare();
    children_expect();
    FILE *stream = real.popen(command, mode);
    if (stream)
        expect_child(0, command, environ);
    return stream;
}
