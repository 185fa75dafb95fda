/* A whole trace, replayed. Outputs read this, and never the trace. */
#pragma once

#include "base/error.h"
#include "model/process.h"
#include "model/stacks.h"

struct run {
    struct names names;
    struct stacks stacks;
    ARRAY(struct process *) processes; /* in order of start */
    /* Why the trace is not all that happened, in words. A complete one has none. */
    ARRAY(const char *) gaps;
};

struct replay_options {
    void (*on_progress)(uint64_t done, uint64_t total); /* or null */
    struct question question;
};

/* Fails only if there is nothing to read; then there is nothing to free. */
int run_load(struct run *run, const char *path, const struct replay_options *options,
             struct error *error);
void run_free(struct run *run);

static inline bool run_complete(const struct run *run)
{
    return !run->gaps.count;
}
