/* Marks a phase or takes a checkpoint in a run that is being recorded, and waits until that is in
 * the trace. */
#pragma once

#include "base/error.h"
#include "format/record.h"

struct remote_request {
    const char *trace;   /* a file that `record` is writing, or a spool folder */
    uint32_t pid;        /* or 0 */
    const char *program; /* or null; with neither, the run's first process is meant */
    enum note_type type; /* NOTE_PHASE_BEGIN, NOTE_PHASE_END or NOTE_CHECKPOINT_BEGIN */
    const char *name;
    uint64_t timeout_ns; /* for the process to appear, and to begin on a checkpoint */
};

int remote_act(const struct remote_request *request, struct error *error);
