/* A results file, from `bench` or from another harness that writes the same layout. */
#pragma once

#include "base/array.h"
#include "base/error.h"
#include "base/json.h"

enum {
    PARAMETERS_MAX = 256
};

struct fixture {
    json_object *parameters;
    char *label;
    json_object *runs; /* an object, by iteration */
};

struct results {
    const char *path;
    json_object *metadata;
    json_object *runs; /* an array, in the file's order */
    ARRAY(struct fixture) fixtures;
    json_object *fixture_index;
};

/* Free it whether this fails or not. */
int results_read(struct results *results, const char *path, struct error *error);
void results_free(struct results *results);

bool results_are_ours(const struct results *results);

/* Whether a run's line or `compare --json` uses this key, which no parameter may then have. */
bool results_key_is_reserved(const char *key);

/* A new reference. A harness may write 10 as 10.0 or 1e1, and this gives 10 for each. */
json_object *results_plain_copy(json_object *value);

/* The fixture with the same parameters as one of another file, or null. */
const struct fixture *results_counterpart(const struct results *results,
                                          const struct fixture *other);
