/* Runs a command under the shim, and drains its spool into one trace file while it runs. */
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

/* `release_streams` closes the descriptors that the program has inherited, all but stderr. Fails
 * only if the program was not started. */
int record_command(const struct record_options *options, bool release_streams,
                   struct recording *recording, struct error *error);
