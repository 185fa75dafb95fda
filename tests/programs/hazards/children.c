/* usage: children WAY [PROGRAM]
 * Starts a child in one way, between two allocations. PROGRAM is this one unless it is given. */
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/syscall.h>
#include <wordexp.h>

#include "expect.h"
#include "heapsake.h"

static void *kept, *given;
static char *arguments[] = {NULL, "child", NULL};
static char command[4096];

static int in_child(void)
{
    return malloc(50) ? 7 : 1;
}

static void follow_fork(pid_t child)
{
    if (child == 0) {
        free(given);
        _exit(in_child());
    }
    expect_exit(child, 7);
}

static void by_fork(void)
{
    follow_fork(fork());
}

static void by_Fork(void)
{
    follow_fork(_Fork());
}

static void by_syscall(void)
{
    follow_fork((pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0));
}

static void by_vfork(void)
{
    pid_t child = vfork();
    if (child == 0) {
        execv("/no/such/program", arguments);
        execv(arguments[0], arguments);
        _exit(1);
    }
    expect_exit(child, 7);
}

static void by_posix_spawn(void)
{
    pid_t child;
    EXPECT(posix_spawn(&child, arguments[0], NULL, NULL, arguments, environ) == 0);
    expect_exit(child, 7);
}

static void by_posix_spawnp(void)
{
    int status;
    EXPECT(posix_spawnp(NULL, arguments[0], NULL, NULL, arguments, environ) == 0);
    EXPECT(wait(&status) > 0 && status == W_EXITCODE(7, 0));
}

static void by_system(void)
{
    EXPECT(system(command) == W_EXITCODE(7, 0));
}

static void by_popen(void)
{
    EXPECT(pclose(popen(command, "r")) == W_EXITCODE(7, 0));
}

static void by_wordexp(void)
{
    wordexp_t words;
    char substitution[sizeof command + 4];
    snprintf(substitution, sizeof substitution, "$(%s)", command);
    wordexp(substitution, &words, 0);
}

static void by_bare_calls(void)
{
    pid_t child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (child == 0)
        syscall(SYS_execve, arguments[0], arguments, environ);
    expect_exit(child, 7);
}

static void by_failing(void)
{
    pid_t child;
    EXPECT(execv("/no/such/program", arguments) == -1 && errno == ENOENT);
    EXPECT(execlp("no-such-program", "x", NULL) == -1);
    EXPECT(execl("/", "x", NULL) == -1 && errno == EACCES);
    EXPECT(fexecve(1000, arguments, environ) == -1 && errno == EBADF);
    EXPECT(posix_spawn(&child, "/no/such/program", NULL, NULL, arguments, environ) == ENOENT);
    child = vfork();
    if (child == 0) {
        execv("/no/such/program", arguments);
        _exit(127);
    }
    expect_exit(child, 127);
}

#define WAY(name) \
    { \
#name, by_##name \
    }
static const struct {
    const char *name;
    void (*start)(void);
} ways[] = {WAY(fork),        WAY(Fork),         WAY(syscall), WAY(vfork),
            WAY(posix_spawn), WAY(posix_spawnp), WAY(system),  WAY(popen),
            WAY(wordexp),     WAY(bare_calls),   WAY(failing)};

static void in_parent(void **block, size_t size)
{
    heapsake_owner_push("parent");
    *block = malloc(size);
    heapsake_owner_pop();
}

int main(int argc, char **argv)
{
    EXPECT(argc >= 2);
    if (strcmp(argv[1], "child") == 0)
        return in_child();
    arguments[0] = argv[argc > 2 ? 2 : 0];
    snprintf(command, sizeof command, "exec '%s' child", arguments[0]);
    in_parent(&kept, 1000);
    in_parent(&given, 200);
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
        if (strcmp(argv[1], ways[i].name) == 0)
            ways[i].start();
    free(kept);
    in_parent(&kept, 30);
    return 0;
}
