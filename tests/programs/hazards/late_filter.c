/* usage: late_filter prctl|seccomp
 * Between the ends of two named threads, it installs a filter that kills for prctl, by that call.
 */
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "expect.h"

static void *work(void *name)
{
    EXPECT(write(open("/proc/thread-self/comm", O_WRONLY), name, strlen(name)) > 0);
    return malloc(10);
}

static void run_thread(char *name)
{
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, work, name) == 0 && pthread_join(thread, NULL) == 0);
}

int main(int argc, char **argv)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_prctl, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
    EXPECT(argc == 2);
    run_thread("before");
    EXPECT(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    EXPECT((strcmp(argv[1], "prctl") ? syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program)
                                     : prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program)) == 0);
    run_thread("after");
    return 0;
}
