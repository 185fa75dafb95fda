/* A baseline beside a candidate: two results files, or two traces. */
#pragma once

#include "bench/results.h"
#include "model/figures.h"
#include "model/run.h"

enum side {
    BASELINE,
    CANDIDATE,
    SIDES
};

/* One metric on one side. From a trace, which is one run, the three numbers are equal. */
struct metric_value {
    enum {
        VALUE_MISSING,
        VALUE_NUMBER,
        VALUE_BOOLEAN
    } kind;
    bool seen[2]; /* of a boolean: whether any run had false, and whether any had true */
    long double median, min, max;
};

/* One metric on both sides. */
struct change {
    const struct fixture *fixture; /* the baseline's; null when traces are compared */
    const char *section;           /* "phases" or "owners", or null for the whole run */
    const char *name;              /* of the phase or the owner */
    const char *metric;
    struct metric_value sides[SIDES];
    const struct increase_limit *broken;
};

/* One fixture of two results files. It stays JSON, since a file may have any keys. */
struct compared_fixture {
    const struct fixture *fixture; /* the baseline's */
    json_object *summaries[SIDES];
    json_object *hashes; /* the distinct hashes of its outputs */
};

struct increase_limit {
    const char *metric;
    double percent;
};

/* One call site on both sides: the stacks that have the same functions, whatever their lines. */
struct site_change {
    const struct run *run; /* the candidate, if it has the site */
    uint32_t stack;
    struct tally sides[SIDES];
};

typedef ARRAY(struct site_change) site_change_list;

/* Keeps those that differ, the most first. */
void site_changes_rank(site_change_list *sites);

/* One side of a comparison of traces. */
struct compared_trace {
    const char *path;
    const struct run *run;
    const struct process *process;
};

struct comparison {
    struct names texts;
    const struct process *processes[SIDES];  /* of two traces */
    ARRAY(struct compared_fixture) fixtures; /* of two results files */
    bool ignores_outputs;
    ARRAY(struct change) changes;
    site_change_list sites;         /* ranked */
    size_t limit_count;             /* of those that were applied */
    ARRAY(const char *) failures;   /* in words */
    ARRAY(const char *) doubts;     /* the reasons why there is no verdict */
    ARRAY(const char *) weaknesses; /* why its figures can be shown, but not held to a limit */
};

#define comparison_add_failure(comparison, ...) \
    array_push(&(comparison)->failures, names_format(&(comparison)->texts, __VA_ARGS__))
#define comparison_add_doubt(comparison, ...) \
    array_push(&(comparison)->doubts, names_format(&(comparison)->texts, __VA_ARGS__))

typedef ARRAY(const char *) key_list;

/* Refuses files that do not match. The `ignored` keys of their metadata may differ. */
int compare_results(struct comparison *comparison, const struct results files[SIDES],
                    const key_list *ignored, struct error *error);

void compare_traces(struct comparison *comparison, const struct compared_trace traces[SIDES]);

/* A part of that: it lists every site, whether it differs or not, and in no order. */
void comparison_match_sites(struct comparison *comparison,
                            const struct compared_trace traces[SIDES]);

/* The length of "libz" in "libz.so.1", which a frame with no name is matched by. It is 0 for a
 * program. */
size_t library_name_length(const char *module);

/* Adds a fixture, with a summary of each side's runs. It takes over `hashes`. Every metric that any
 * run has becomes a change, even if neither summary has it: a limit on it gives no verdict. */
void comparison_add_fixture(struct comparison *comparison, const struct fixture *const pair[SIDES],
                            json_object *hashes);

/* The limit must last as long as the comparison. */
void comparison_apply_limit(struct comparison *comparison, const struct increase_limit *limit);

void comparison_free(struct comparison *comparison);

static inline bool change_is_numeric(const struct change *change)
{
    return change->sides[BASELINE].kind == VALUE_NUMBER &&
           change->sides[CANDIDATE].kind == VALUE_NUMBER;
}

/* The rise of a numeric change's median, in percent. A rise from 0 is infinite. */
double change_percent(const struct change *change);
