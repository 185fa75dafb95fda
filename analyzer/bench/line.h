/* The lines of a results file, as `bench` writes them. */
#pragma once

#include "bench/suite.h"
#include "model/figures.h"
#include "model/run.h"

#define RESULTS_HARNESS "heapsake"
enum {
    RESULTS_SCHEMA = 1
};

/* The first line. Its `about` says where the results came from, and `compare` ignores that key. */
json_object *results_metadata(const struct suite *suite, char **command);

/* All the occurrences of one phase path, merged as each row of phase_figures says. */
struct merged_phase {
    const char *path;
    int64_t occurrences;
    ARRAY(struct merged_figure {
        bool is_known;
        uint64_t value;
    }) figures; /* in the order of phase_figures */
};
typedef ARRAY(struct merged_phase) merged_phases;

merged_phases merge_phases(const struct process *process);
void merged_phases_free(merged_phases *phases);
void json_add_merged_phases(json_object *by_path, const struct process *process);

/* Fails if the program under test failed, which a shell around it can hide. That program is one
 * that uses the API or was asked for by name. Another, such as grep, may fail by design. */
int check_exit_status(const struct process *process, const char *wanted, struct error *error);

struct measurement {
    json_object *fixture;
    uint64_t iteration;
    const char *output_sha256;
    const struct process *process;
    json_object *report; /* of that process */
    json_object *roles;
};

/* Null if the run lacks a figure that the suite names. */
json_object *results_line(const struct suite *suite, const struct measurement *measurement,
                          struct error *error);

/* The program's label "output_sha256", or else the hash of the file. The caller frees it. */
char *output_sha256(const struct run *run, const struct process *process, const char *path,
                    struct error *error);

/* Says which of a run's processes was measured, by a role such as "a fork of server", which unlike
 * a pid is the same in each run. The process with the highest peak is chosen, so a change to the
 * program can move the choice to another process, and then the two sides cannot be compared. */
#define ROLES_KEY "process_ranking"

/* The distinct roles: the chosen process's first, then those of the others that match `wanted`. */
json_object *roles_of(const struct run *run, const struct process *chosen, const char *wanted);

/* Says why two lists of roles show different chosen processes; the caller frees the text. Null if
 * the process may be the same, perhaps renamed, or if either argument is not a list of roles. */
char *roles_conflict(json_object *one, json_object *other);
