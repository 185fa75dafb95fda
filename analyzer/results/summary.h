/* Sums up the runs of one fixture. */
#pragma once

#include "results/file.h"

/* What all of its runs have, apart from their parameters and iteration: a number as {median, min,
 * max}, a boolean as the sorted list of the values that it takes, and `phases` by name. */
json_object *fixture_summary(const struct fixture *fixture);
