/* Runs a command under the shim, or follows a process that was given the shim, and drains the spool
 * into one trace file meanwhile. */
#pragma once

#include "record/environment.h"
#include "record/store.h"

struct recording {
    int exit_status; /* as a shell reports it; also set when the command could not be run */
    /* Reasons why the trace is incomplete, as far as they show without replaying it. */
    bool not_loaded, bypassed, interrupted;
    bool asked_to_stop; /* an interrupt came, however the program then ended */
    int64_t untraced;   /* programs that were started, less those that appeared */
    int shim_error, write_error;
    /* If the trace was moved or lost, whatever is at its path now is some other file. */
    enum trace_fate fate;
    struct error what_happened;
};

/* `exits_after` says that the caller has nothing more to do. The descriptors that the program has
 * inherited are then closed, all but stderr. Fails only if the program was not started. */
int record_command(const struct record_options *options, bool exits_after,
                   struct recording *recording, struct error *error);

/* A process that is not our child. Its functions get `context`. */
struct running_process {
    pid_t pid;
    const char *root; /* of its file system */
    void *context;
    /* Makes it write into the spool. The other three are called only if this succeeds. */
    int (*start)(void *context, const word_list *variables, struct error *error);
    bool (*is_over)(void *context);
    void (*interrupt)(void *context); /* asks for it to be over soon */
    void (*finish)(void *context);    /* once it is, or its image has ended */
};

/* Every signal that may come must be blocked. Fails only if tracing did not begin. */
int record_running(const struct record_options *options, const struct running_process *process,
                   struct recording *recording, struct error *error);
