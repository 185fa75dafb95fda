/* usage: confine kill|refuse NUMBERS ENTRY... -- COMMAND...
 * Runs a command under a seccomp filter, with more entries in its environment. `kill` allows only
 * the system calls in a list such as "0,1,60"; `refuse` makes just those fail. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>

#include "expect.h"

enum {
    INSTRUCTIONS_MAX = 1024
};

int main(int argc, char **argv)
{
    EXPECT(argc > 4);
    int kills = strcmp(argv[1], "kill") == 0;
    static struct sock_filter code[INSTRUCTIONS_MAX] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))};
    unsigned short count = 1;
    for (char *number = strtok(argv[2], ","); number; number = strtok(NULL, ",")) {
        EXPECT(count + 3 <= INSTRUCTIONS_MAX);
        code[count++] =
            (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, strtol(number, NULL, 10), 0, 1);
        code[count++] = (struct sock_filter)BPF_STMT(
            BPF_RET | BPF_K, kills ? SECCOMP_RET_ALLOW : SECCOMP_RET_ERRNO | EPERM);
    }
    code[count++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, kills ? SECCOMP_RET_KILL_PROCESS
                                                                        : SECCOMP_RET_ALLOW);
    for (argv += 3; strcmp(*argv, "--") != 0; argv++)
        EXPECT(putenv(*argv) == 0);
    EXPECT(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    EXPECT(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){count, code}) == 0);
    execv(argv[1], argv + 1);
    return 98;
}
