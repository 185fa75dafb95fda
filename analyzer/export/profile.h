/* What pprof, folded stacks and massif are made from: the selected blocks by stack, phase and
 * owner, gathered in one pass. With several processes, the peak is that of their sum. */
#pragma once

#include "export/export.h"

struct sample {
    struct origin origin;
    struct amount allocated, live, at_peak, at_moment;
    uint64_t peak_count; /* that `at_peak` is up to date with */
};

struct process_profile {
    const struct process *process;
    ARRAY(struct sample) samples;
    struct map index;
    uint64_t live_bytes;
    bool wanted;
    bool counting, counted_at_peak; /* it is running, and in the selected phase */
    uint64_t peak_count;
};

/* Two ways to measure the run's progress: nanoseconds, and bytes allocated and freed. */
enum axis {
    AXIS_TIME,
    AXIS_TURNOVER,
    AXES
};

struct profile {
    ARRAY(struct process_profile *) processes;
    uint64_t live_bytes, peak_bytes, peak_count;
    uint64_t last_live_bytes; /* just before the last process, or its phase, ended */
    uint64_t now[AXES], peak_at[AXES], last_at[AXES];
    struct timeline timelines[AXES];
};

/* For an export_format. */
void profile_on_event(void *export, const struct replay_event *event);

/* Once the replay is over. */
struct profile *profile_finish(struct export *export);
void profile_free(struct profile **profile);

uint64_t sample_value(const struct export *export, const struct sample *sample, enum metric metric);
