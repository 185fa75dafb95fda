/* Ends its children before they have had time to run, and checks that they can be ended. */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void)
{
    for (int i = 0; i < 50; i++) {
        pid_t child = fork();
        if (child == 0)
            pause();
        int status;
        if (kill(child, SIGTERM) != 0 || waitpid(child, &status, 0) != child ||
            !WIFSIGNALED(status))
            return 1;
    }
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    return sigismember(&blocked, SIGTERM);
}
