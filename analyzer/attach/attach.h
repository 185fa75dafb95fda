/* Traces a process that is already running, until an interrupt or for some time, and lets it go. */
#pragma once

#include "record/recorder.h"

struct attach_plan {
    pid_t pid;
    uint64_t duration_ns; /* or 0 */
    /* Called once tracing has begun, with the process's name and pid in words. */
    void (*on_start)(const char *label, const struct record_options *options);
};

struct attach_outcome {
    struct recording recording;
    bool detached;        /* or else it ended first, or there is a warning */
    struct error warning; /* empty if there is none */
};

/* Fails only if tracing did not begin. */
int attach_and_record(const struct attach_plan *plan, const struct record_options *options,
                      struct attach_outcome *outcome, struct error *error);
