/* A suite's own figures: each is the sum, or the "any", of numbers that paths pick out of JSON. */
#pragma once

#include "base/error.h"
#include "base/json.h"

/* Adds each figure to `out`. Paths start at `source`, which is the process's `report` or one of the
 * phases of its results. Fails if a number is missing or in doubt. */
int formulas_evaluate(json_object *out, json_object *formulas, json_object *source,
                      json_object *report, struct error *error);
