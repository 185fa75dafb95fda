/* usage: no_room disk|no-fallocate|limit|descriptors [COMMAND...]
 * Takes away what a trace needs to grow, between two spells of allocating, and then forks. With a
 * command, it runs that under the same condition instead. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "expect.h"

enum {
    ROUNDS = 300000
};

static void fail_fallocate(int error)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_fallocate, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
    EXPECT(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    EXPECT(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
}

static void take_away(const char *what)
{
    if (strcmp(what, "disk") == 0)
        fail_fallocate(ENOSPC);
    else if (strcmp(what, "no-fallocate") == 0)
        fail_fallocate(EOPNOTSUPP);
    else if (strcmp(what, "limit") == 0)
        EXPECT(setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0}) == 0);
    else
        EXPECT(setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, 3}) == 0);
}

static void before(void)
{
    for (int i = 0; i < 100; i++)
        EXPECT(malloc(10));
}

static void after(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        errno = EDOM;
        free(malloc(20));
        EXPECT(errno == EDOM);
    }
}

int main(int argc, char **argv)
{
    EXPECT(argc >= 2);
    before();
    take_away(argv[1]);
    if (argc > 2)
        return execv(argv[2], argv + 2);
    after();
    pid_t child = fork();
    if (child == 0) {
        after();
        _exit(0);
    }
    expect_exit(child, 0);
    SAY("ran on\n");
    return 0;
}
