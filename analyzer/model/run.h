/* A whole trace, replayed. Outputs read this, and never the trace. */
#pragma once

#include "model/process.h"
#include "model/root_evidence.h"
#include "model/stacks.h"
#include "model/type_evidence.h"

#define WHY_SHIM_IS_NOT_LOADED \
    "a program that is static or setuid does not load the shim, nor does one that fails to start"

/* The ended images of one program that a capped trace no longer lists. */
struct dropped_program {
    const char *path; /* null for all the rest, once there are many */
    uint64_t images, allocations, allocated_bytes;
    uint64_t peak_bytes; /* the highest */
};

/* What --max-size took out of a trace. Each process says what it lost besides its events. */
struct dropped {
    uint64_t max_bytes; /* the cap, or 0 if the trace has all its events */
    uint64_t stamp;     /* of the last event that it lacks */
    uint64_t allocations;
    ARRAY(struct dropped_program) programs;
    uint64_t killed_images; /* those of them that did not exit, and were not meant to die */
};

struct run {
    struct names names;
    struct stacks stacks;
    struct type_evidence type_evidence;
    struct root_evidence root_evidence;
    ARRAY(struct process *) processes; /* in order of start */
    struct map images_by_pid;          /* how many there have been */
    /* By a nested phase's path: the number, in `names`, of the path around it. The text does not
     * tell, since a name such as "GET /api/users" has slashes of its own. */
    struct map outer_paths;
    /* Why the trace is not all that happened, in words. A complete one has none. */
    ARRAY(const char *) gaps;
    struct dropped dropped;
    uint64_t combined_peak_bytes; /* the most that the images' live bytes add up to at any moment */
    uint64_t start_ns;            /* CLOCK_MONOTONIC when its first image began */
    uint64_t start_stamp;
    double ns_per_stamp;
    uint64_t unix_offset_ns; /* what makes that clock the time of day; 0 if unknown */
    uint32_t launched_pid;   /* of the program that `record` started, or 0 */
};

void run_free(struct run *run);

/* The run then owns it. It may have phases already. */
void run_add_process(struct run *run, struct process *process);
void run_sort_processes(struct run *run);

/* What --process takes for this image alone: its pid, or PID#N if that has several. */
char *run_process_key(const struct run *run, const struct process *process);

void run_note_phase(struct run *run, const struct process *process, const struct phase *phase);

/* The path of the phase around the one with this path, or null. */
static inline const char *run_outer_path(const struct run *run, const char *path)
{
    uint32_t number = map_get(&run->outer_paths, (uintptr_t)path);
    return number ? names_text(&run->names, number) : NULL;
}

/* Whether a phase's path is `outer` or is nested in it. A null `outer` takes any, even null. */
bool run_path_is_within(const struct run *run, const char *path, const char *outer);

/* Whether the trace lacks the events at this moment. */
static inline bool run_dropped(const struct run *run, uint64_t stamp)
{
    return run->dropped.max_bytes && stamp <= run->dropped.stamp;
}

/* Of the processes that a user's --process means, the one most likely to be the program under test.
 * Null if there is none. */
const struct process *run_main_process(const struct run *run, const char *wanted);

/* Whether one of those processes has a case of a test suite. */
bool run_has_cases(const struct run *run, const char *wanted);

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
