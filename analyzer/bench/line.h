/* The lines of a results file, as `bench` writes them. */
#pragma once

#include "bench/suite.h"
#include "model/run.h"

#define RESULTS_HARNESS "heapsake"
enum {
    RESULTS_SCHEMA = 1
};

/* Its `about` says where the results came from, and is the one part that need not match. */
json_object *results_metadata(const struct suite *suite, char **command);

/* An object of the phases by path, with the occurrences of each as one. */
json_object *merged_phases(const struct process *process);

/* A shell around the program under test can hide its failure. It is known to be that program if it
 * uses the API or was asked for by name; another, such as grep, may fail as part of its job. */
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

/* The label from the program, or else the hash of a file. It is the caller's to free. */
char *output_sha256(const struct run *run, const struct process *process, const char *path,
                    struct error *error);
