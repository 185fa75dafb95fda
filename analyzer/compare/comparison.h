/* A baseline beside a candidate: two results files, or two traces. */
#pragma once

#include "bench/results.h"
#include "model/run.h"

enum side {
    BASELINE,
    CANDIDATE,
    SIDES
};

/* One metric on both sides. */
struct change {
    size_t group;
    const char *section; /* "phases" or "owners", or null for the whole run */
    const char *name;    /* of the phase or the owner */
    const char *metric;
    /* A number, a {median, min, max} or a list of booleans; null on a side that lacks it. */
    json_object *sides[SIDES];
    const struct increase_limit *broken;
};

/* A fixture, or the whole of two traces. */
struct comparison_group {
    const struct fixture *fixture; /* or null */
    json_object *summaries[SIDES];
    json_object *hashes; /* of a fixture's outputs: the distinct ones */
};

struct increase_limit {
    const char *metric;
    double percent;
};

/* The calls that pass through the same functions, whatever their lines. */
struct site_change {
    const struct run *run; /* the candidate, if it has the site */
    uint32_t stack;
    struct site sides[SIDES];
};

struct comparison {
    struct names texts;
    ARRAY(struct comparison_group) groups;
    ARRAY(struct change) changes;
    ARRAY(struct site_change) sites; /* those that differ, the most first */
    ARRAY(const char *) failures;    /* in words */
    ARRAY(const char *) doubts;      /* why there is no verdict */
};

typedef ARRAY(const char *) key_list;

/* Refuses files that do not match. Keys of the metadata that are `ignored` need not. */
int compare_results(struct comparison *comparison, const struct results files[SIDES],
                    const key_list *ignored, struct error *error);

void compare_traces(struct comparison *comparison, const struct run runs[SIDES],
                    const struct process *const processes[SIDES]);

/* Adds a group, and takes over its values. Each end of the outline becomes a change, even where
 * neither summary has it, so that a limit on it cannot pass unseen. */
void comparison_add_group(struct comparison *comparison, struct comparison_group group,
                          json_object *outline);

/* The limit must last as long as the comparison. */
void comparison_apply_limit(struct comparison *comparison, const struct increase_limit *limit);

void comparison_free(struct comparison *comparison);

bool change_is_numeric(const struct change *change);

/* "median", "min" or "max" of one side. */
long double change_value(const struct change *change, enum side side, const char *statistic);

/* In percent. It is infinite from 0. */
double change_percent(const struct change *change);
