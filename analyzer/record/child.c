#include "record/child.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STATUS_NOT_RUNNABLE = 126,
    STATUS_NOT_FOUND = 127
};

static void take_signals(struct child *child)
{
    /* Job control must stop this process along with the program, and faults are its own. */
    static const int left_alone[] = {SIGTSTP, SIGTTIN, SIGTTOU, SIGSEGV, SIGBUS, SIGILL, SIGFPE};
    sigfillset(&child->taken);
    for (size_t i = 0; i < COUNT_OF(left_alone); i++)
        sigdelset(&child->taken, left_alone[i]);
    sigprocmask(SIG_BLOCK, &child->taken, &child->old_mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &child->old_sigchld);
}

static void restore_signals(const struct child *child)
{
    sigaction(SIGCHLD, &child->old_sigchld, NULL);
    sigprocmask(SIG_SETMASK, &child->old_mask, NULL);
}

void child_finish(struct child *child)
{
    /* Discard pending signals, such as the SIGXFSZ of a write that has already failed. */
    while (sigtimedwait(&child->taken, NULL, &(struct timespec){0}) > 0) {
    }
    restore_signals(child);
    prctl(PR_SET_CHILD_SUBREAPER, 0);
}

static _Noreturn void exec_command(const struct child *child, char **command,
                                   const word_list *variables, int report)
{
    restore_signals(child);
    ARRAY_EACH (variable, variables)
        putenv(*variable);
    execvp(command[0], command);
    int cause = errno;
    _exit(write(report, &cause, sizeof cause) < 0 || cause != ENOENT ? STATUS_NOT_RUNNABLE
                                                                     : STATUS_NOT_FOUND);
}

int child_start(struct child *child, char **command, const word_list *variables,
                struct error *error)
{
    *child = (struct child){.wait_status = W_EXITCODE(STATUS_NOT_RUNNABLE, 0), .descendants = true};
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0)
        return fail(error, "cannot run %s: %m", command[0]);
    /* Adopt orphans, so that a daemon in the middle of an exec still counts as running. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    take_signals(child);
    child->pid = fork();
    if (child->pid == 0)
        exec_command(child, command, variables, report[1]);

    int cause = errno;
    close(report[1]);
    bool started = child->pid > 0 && read(report[0], &cause, sizeof cause) == 0;
    close(report[0]);
    if (started)
        return 0;
    if (child->pid > 0)
        waitpid(child->pid, &child->wait_status, 0);
    child_finish(child);
    return fail(error, "cannot run %s: %s", command[0], strerror(cause));
}

/* An ignored signal is no interrupt: nohup and a script's background jobs ignore some. */
static bool is_interrupt(int signal)
{
    struct sigaction action;
    return (signal == SIGINT || signal == SIGTERM || signal == SIGQUIT || signal == SIGHUP) &&
           sigaction(signal, NULL, &action) == 0 && action.sa_handler != SIG_IGN;
}

/* The terminal signals the whole group, program included. But a hangup goes only to the leader. */
static bool is_from_terminal(const siginfo_t *info)
{
    int signal = info->si_signo;
    bool hangup = signal == SIGHUP || signal == SIGCONT;
    return info->si_code == SI_KERNEL && (signal == SIGINT || signal == SIGQUIT ||
                                          signal == SIGWINCH || (hangup && getsid(0) != getpid()));
}

static void pass_on(struct child *child, const siginfo_t *info)
{
    /* Do not pass back the program's own signals: it has those that it sent to its group already,
     * and those to its parent are not meant for it. */
    int signal = info->si_signo;
    if (signal == SIGCHLD || info->si_pid == getpid() || info->si_pid == child->pid)
        return;
    /* A server takes SIGHUP as an order to reload. */
    child->interrupted |= is_interrupt(signal) && (signal != SIGHUP || child->ended);
    if (child->ended || is_from_terminal(info))
        return;
    if (info->si_code == SI_QUEUE)
        sigqueue(child->pid, signal, info->si_value);
    else
        kill(child->pid, signal);
}

void child_wait(struct child *child, long nanoseconds)
{
    siginfo_t info;
    if (sigtimedwait(&child->taken, &info, &(struct timespec){.tv_nsec = nanoseconds}) > 0)
        pass_on(child, &info);
    while (
        (child->descendants = waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0) &&
        info.si_pid) {
        bool is_child = info.si_pid == child->pid && !child->ended;
        if (is_child)
            child->child_faults = proc_child_faults(child->pid, child->last_name);
        waitpid(info.si_pid, is_child ? &child->wait_status : NULL, __WALL);
        child->ended |= is_child;
    }
}

void descriptors_fill_standard(void)
{
    int fd;
    do
        fd = open("/dev/null", O_RDWR | O_CLOEXEC);
    while (fd >= 0 && fd <= STDERR_FILENO);
    if (fd >= 0)
        close(fd);
}

void descriptors_release_inherited(void)
{
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (*entry->d_name != '.' && fd != STDERR_FILENO && !(fcntl(fd, F_GETFD) & FD_CLOEXEC))
            close(fd);
    }
    closedir(folder);
    descriptors_fill_standard();
}

struct rlimit descriptors_allow_more(void)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    return limit;
}
