/* usage: signals [SIGNAL]
 * Says "ready", then prints each signal that it gets, with its value, until SIGRTMAX. It first
 * sends SIGNAL to its parent. */
#include <signal.h>

#include "expect.h"

int main(int argc, char **argv)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    if (argc > 1)
        kill(getppid(), (int)strtol(argv[1], NULL, 10));
    SAY("ready\n");
    for (siginfo_t info; sigwaitinfo(&all, &info) != SIGRTMAX;)
        SAY("%d %d\n", info.si_signo, info.si_code == SI_QUEUE ? info.si_value.sival_int : 0);
    return 0;
}
