/* Sums up the runs of one fixture. */
#pragma once

#include "bench/results.h"

/* What all of its runs have, apart from their parameters and iteration: a number as {median, min,
 * max}, a boolean as the sorted list of the values that it takes, and `phases` by name. */
json_object *fixture_summary(const struct fixture *fixture);

/* An outline has the shape of a summary, with every key that any run has and a null at each end.
 * These add the keys of an object, and those of a fixture's runs. */
void outline_add(json_object *outline, json_object *object);
void outline_add_fixture(json_object *outline, const struct fixture *fixture);
