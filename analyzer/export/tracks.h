/* What trace events and OTLP's metrics are made from: each process's gauges over time. A track
 * keeps a few points for each stretch of the run, among them its highest, so no peak is lost.
 * Stretches lengthen as the run goes on, so a track grows only with the logarithm of its length. */
#pragma once

#include "export/export.h"

enum track_kind {
    TRACK_HEAP,
    TRACK_OWNER,
    TRACK_RSS,
    TRACK_COUNTER
};

struct point {
    uint64_t stamp;
    int64_t value;
};

struct track {
    enum track_kind kind;
    const char *name; /* of the owner or the counter */
    int64_t value;
    ARRAY(struct point) points;

    size_t edges_drawn;
    uint64_t stretch_end; /* 0 if none is open */
    struct point first, highest, last;
};

struct process_tracks {
    const struct process *process;
    ARRAY(struct track) tracks;
    struct map index;
    bool open;             /* it is in the selected phase */
    ARRAY(uint64_t) edges; /* the stamps at which what is selected began or ended */
};

typedef ARRAY(struct process_tracks *) track_list;

/* For an export_format. */
void tracks_on_event(void *export, const struct replay_event *event);

/* Once the replay is over: those of the selected processes, in order of start. */
track_list *tracks_finish(struct export *export);
void tracks_free(track_list **list);

/* CLOCK_MONOTONIC at one of a process's stamps. */
static inline uint64_t monotonic_ns(const struct process *process, uint64_t stamp)
{
    return process->facts.start_ns + process_time(process, stamp);
}
