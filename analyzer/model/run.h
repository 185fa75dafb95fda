/* A whole trace, replayed. Outputs read this, and never the trace. */
#pragma once

#include "base/error.h"
#include "query/probe.h"
#include "replay/block_mask.h"
#include "replay/observer.h"
#include "trace/reader.h"

#define WHY_SHIM_IS_NOT_LOADED \
    "a program that is static or setuid does not load the shim, nor does one that fails to start"

struct run {
    struct names names;
    struct stacks stacks;
    ARRAY(struct process *) processes; /* in order of start */
    /* Why the trace is not all that happened, in words. A complete one has none. */
    ARRAY(const char *) gaps;
    uint64_t combined_peak_bytes; /* the most that the images' live bytes add up to at any moment */
    uint64_t start_ns;            /* CLOCK_MONOTONIC when its first image began */
    uint64_t start_stamp;
    double ns_per_stamp;
    uint64_t unix_offset_ns; /* what makes that clock the time of day; 0 if unknown */
    uint32_t launched_pid;   /* of the program that `record` started, or 0 */
};

struct replay_options {
    void (*on_progress)(uint64_t done, uint64_t total); /* or null */
    struct question question;
    probe_list probes;               /* which the replay fills in */
    const struct observer *observer; /* or null */
    struct block_mask *mask;         /* or null */
    /* Unless it is null, the replay waits for the run to end, and keeps only what is still live. */
    const struct following *following;
};

/* Fails only if there is nothing to read or a limit is passed; then there is nothing to free. */
int run_load(struct run *run, const char *path, const struct replay_options *options,
             struct error *error);
void run_free(struct run *run);

/* Of the processes that a user's --process means, the one most likely to be the program under test.
 * Null if there is none. */
const struct process *run_main_process(const struct run *run, const char *wanted);

/* Nanoseconds since the run began. */
static inline uint64_t run_time(const struct run *run, uint64_t stamp)
{
    return time_between(run->start_stamp, stamp, run->ns_per_stamp);
}

uint64_t run_duration(const struct run *run);

static inline uint64_t run_unix_ns(const struct run *run, uint64_t monotonic_ns)
{
    return run->unix_offset_ns + monotonic_ns;
}

static inline bool run_complete(const struct run *run)
{
    return !run->gaps.count;
}
