/* Writes a first policy from the trace of a good run. */
#pragma once

#include "base/error.h"
#include "base/json.h"
#include "gate/headroom.h"
#include "model/run.h"

struct starter_options {
    const char *process; /* or null for all */
    struct headroom headroom;
    bool
        is_refreshable; /* each limit gets the figure that it came from, as a suite's always does */
};

/* The run must have been replayed for question_for. Null if no rule could pass on it. */
json_object *starter_policy(const struct run *run, struct starter_options options,
                            struct error *error);
