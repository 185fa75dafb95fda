/* What `bench` runs and what it takes from each run. docs/benchmarks.md describes the file. */
#pragma once

#include "base/array.h"
#include "base/error.h"
#include "base/json.h"

/* The values belong to `file`. Those it lacks are null. A zeroed suite runs a command as it is. */
struct suite {
    json_object *file;
    json_object *command, *arguments, *environment;
    json_object *parameter_sets; /* all have the same keys */
    json_object *figures, *phase_figures;
    const char *allocator, *process;
    bool scan;
    word_list sentinels; /* NAME=TEXT */
    uint64_t warmup, runs;
};

/* `warmup` and `runs` keep the values that they have, unless the file gives others. */
int suite_read(struct suite *suite, const char *path, struct error *error);
void suite_free(struct suite *suite);

size_t suite_fixture_count(const struct suite *suite);

/* An object, or null if the suite has no parameters. */
json_object *suite_fixture(const struct suite *suite, size_t index);

/* The text with each {parameter} filled in. It is the caller's to free. */
char *suite_fill_in(const char *text, json_object *fixture);

/* `given` takes the place of the suite's command. The list ends with a null. */
word_list suite_command(const struct suite *suite, char **given, json_object *fixture);

/* "fixture=text count=10", or "". It is the caller's to free. */
char *describe_fixture(json_object *fixture);

/* Adds each of a suite's own figures to `out`. Paths start at `source`, which is the process's
 * `report` or one of the phases of its results. Fails if a number is missing or in doubt. */
int formulas_evaluate(json_object *out, json_object *formulas, json_object *source,
                      json_object *report, struct error *error);
