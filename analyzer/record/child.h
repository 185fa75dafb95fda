/* The traced program as a child process: starting it, passing signals on, and waiting for it and
 * for the orphans that it leaves. Meanwhile this process takes signals only in child_wait. */
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "record/environment.h"

struct child {
    pid_t pid;
    bool ended;
    char last_name[16];    /* its name in /proc when it ended */
    uint64_t child_faults; /* the page faults of the children that it waited for */
    int wait_status;
    bool descendants; /* whether any are left, traced or not */
    bool interrupted;

    sigset_t taken, old_mask;
    struct sigaction old_sigchld;
};

/* On failure `wait_status` is what a shell would report. */
int child_start(struct child *child, char **command, const environment *variables,
                struct error *error);

/* Sleeps until a signal comes or the time is up, and collects whoever has ended. */
void child_wait(struct child *child, long nanoseconds);

/* Restores this process's signal mask and handlers. */
void child_finish(struct child *child);
