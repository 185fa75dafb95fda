/* The selected blocks over a window of time. Each point is the most that was live at any moment of
 * its interval, so that a spike of one event is never lost. */
#pragma once

#include "query/breakdown.h"

enum {
    SERIES_POINTS = 450,
    SERIES_LAYERS = 8
};

/* One owner's part of the selected bytes, at the moment when those were at their most. */
struct layer {
    const char *owner; /* or null for all that have no layer of their own */
    uint64_t bytes[SERIES_POINTS];
};

/* An occurrence of a phase, or several neighbours that are each narrower than a point. */
struct band {
    const char *path, *name; /* or null if theirs differ */
    uint32_t depth, pid;
    uint64_t start_ns, end_ns, count;
    uint64_t last_ns; /* What has the time of a phase's end came after it, unless the trace ends. */
    bool unfinished;  /* the last of them never ended */
};

/* Many changes can have one time, so it takes both to name a moment: see `struct term`. */
struct exact_moment {
    uint64_t time_ns;
    uint32_t changes;
};

struct series {
    struct range window;
    uint64_t total_bytes[SERIES_POINTS], selected_bytes[SERIES_POINTS], rss_bytes[SERIES_POINTS];
    struct exact_moment fullest[SERIES_POINTS]; /* when those bytes were selected; not for a part */
    struct layer layers[SERIES_LAYERS];
    size_t layer_count;
    ARRAY(struct band) bands;
};

/* The window is cut to the run. */
struct series *series_new(const struct selection *selection, const struct breakdown *breakdown,
                          struct range window);
void series_free(struct series **series);
