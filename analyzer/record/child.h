/* The traced program as a child process: starting it, passing signals on, and waiting for it and
 * for the orphans that it leaves. Meanwhile this process takes signals only in child_wait. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>

#include "base/array.h"
#include "base/error.h"
#include "record/proc.h"

struct child {
    pid_t pid;
    bool ended;
    char last_name[PROC_NAME_BYTES]; /* its name in /proc when it ended */
    uint64_t child_faults;           /* the page faults of the children that it waited for */
    int wait_status;
    bool descendants; /* whether any are left, traced or not */
    bool interrupted;

    sigset_t taken, old_mask;
    struct sigaction old_sigchld;
};

/* On failure `wait_status` is what a shell would report. */
int child_start(struct child *child, char **command, const word_list *variables,
                struct error *error);

/* Sleeps until a signal comes or the time is up, and collects whoever has ended. */
void child_wait(struct child *child, long nanoseconds);

/* Restores this process's signal mask and handlers. */
void child_finish(struct child *child);

/* The program must get just the descriptors that it would have untraced, so every one of our own is
 * close-on-exec. */

/* Keeps our files off descriptors 0 to 2. If one of those was closed, the program still finds it
 * closed. */
void descriptors_fill_standard(void);

/* Closes our copy of every descriptor that the program inherited, but stderr. Then the other end of
 * a pipe notices when the program closes it. */
void descriptors_release_inherited(void);

/* Raises the limit on open files to its maximum, and returns the old limit. */
struct rlimit descriptors_allow_more(void);
