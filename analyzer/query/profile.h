/* The tallies of the blocks that a filter takes, by stack, phase and owner, gathered during one
 * replay. pprof, folded stacks and massif are made from it. Its peak is that of those blocks alone,
 * in all the processes together. */
#pragma once

#include "replay/replay.h"

/* When to take what is in use. */
enum profile_moment {
    MOMENT_PEAK,
    MOMENT_END,
    MOMENT_CHECKPOINT,
    MOMENT_UNFILTERED_PEAK
};

struct profile_entry {
    struct origin origin;
    struct tally tally;
    struct amount in_use; /* at the chosen moment */
    uint64_t moments;     /* how many of its process's that has caught up with */
};

struct process_profile {
    const struct process *process;
    bool wanted;
    ARRAY(struct profile_entry) entries;
    struct map index;
    uint64_t live_bytes;
    uint64_t moments; /* how often the chosen moment has come; the last time counts */
    /* Has one live block while the process counts: while it runs, and is in the chosen phase. */
    struct tally presence;
};

/* Two ways to measure the run's progress: nanoseconds, and bytes allocated and freed. */
enum axis {
    AXIS_TIME,
    AXIS_TURNOVER,
    AXES
};

struct profile {
    const struct run *run;
    const filter *terms; /* on the process, the owner and FILTER_DURING */
    enum profile_moment moment;
    const char *checkpoint;

    ARRAY(struct process_profile *) processes;
    uint64_t live_bytes;
    uint64_t last_live_bytes; /* just before the last process, or its phase, ended */
    struct peak peak;
    uint64_t now[AXES], peak_at[AXES], last_at[AXES];
    struct timeline timelines[AXES];
};

struct profile *profile_new(const struct run *run, const filter *terms, enum profile_moment moment,
                            const char *checkpoint);
void profile_observe(struct profile *profile, const struct replay_event *event);

/* Once the replay is over, makes `at_peak` and `in_use` final. */
void profile_finish(struct profile *profile);
/* After that, adds what a capped trace has only by site: the earlier allocations and, for a single
 * process, what was live at an earlier peak. Their phase and owner are unknown, so the terms must
 * not be about those. Returns false if the peak that is wanted is still missing. */
bool profile_add_dropped(struct profile *profile, const struct run *run);
void profile_free(struct profile **profile);
