/* Writes a run in another tool's format. docs/export.md says what each one holds. */
#pragma once

#include <stdio.h>

#include "format/path_pattern.h"
#include "model/figures.h"
#include "query/profile.h"

/* The values of a profile, in pprof's order. */
enum metric {
    METRIC_ALLOC_OBJECTS,
    METRIC_ALLOC_SPACE,
    METRIC_INUSE_OBJECTS,
    METRIC_INUSE_SPACE,
    METRICS
};

extern const char *const metric_names[METRICS];

struct export
{
    FILE *out;
    const struct run *run; /* which grows during the replay */
    filter scope;          /* --process, --owner, and --phase as FILTER_DURING */
    enum profile_moment moment;
    const char *checkpoint;
    enum metric metric;
    const char *signal;  /* "traces", "metrics", or null for both */
    bool adds_dropped;   /* what a capped trace has by site alone */
    const char *warning; /* of what the format could not hold, once it has finished; or null */
    void *collected;     /* the format's own */
};

enum export_options {
    TAKES_MOMENT = 1,
    TAKES_METRIC = 2,
    TAKES_SIGNAL = 4
};

struct export_format {
    const char *name;
    unsigned options;
    bool binary;
    void (*on_event)(void *export, const struct replay_event *event);
    /* After the replay. It frees what was collected. False if the output failed. */
    bool (*finish)(struct export *export);
    const char *missing; /* why this build cannot write the format, or null */
};

extern const struct export_format pprof_format, folded_format, massif_format, trace_event_format,
    csv_format, otlp_format;

/* For the formats that are made from a profile, which they must then free. */
void export_observe_profile(void *export, const struct replay_event *event);
struct profile *export_finish_profile(struct export *export);
uint64_t metric_value(const struct profile_entry *entry, enum metric metric);

/* What tells a trace from the others of its path's pattern: "host", "trace" and each variable. A
 * trace with a plain path has none. */
struct path_labels {
    struct label items[PATH_LABELS_MAX];
    size_t count;
};

struct path_labels path_labels_of(const struct run *run);

/* They make " host=a trace=b", or an empty text. */
char *describe_path_labels(const struct run *run);

/* Text that is safe on a terminal, with these bytes spelled \xNN too. */
char *escaped_text(const char *text, const char *special);
void put_escaped_text(FILE *out, const char *text, const char *special);
