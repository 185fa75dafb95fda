/* A comparison, in each of its forms. `top` limits each list of changes; 0 is no limit. */
#pragma once

#include "compare/comparison.h"
#include "output/terminal.h"

void comparison_text(struct terminal *terminal, const struct comparison *comparison, size_t top);

/* Only the failures, and why there is no verdict. */
void comparison_outcome_text(struct terminal *terminal, const struct comparison *comparison);

json_object *results_comparison_json(const struct comparison *comparison,
                                     const struct results files[SIDES]);
json_object *trace_comparison_json(const struct comparison *comparison,
                                   const struct run runs[SIDES], size_t top);

/* Adds the comparison's doubts and weaknesses. `wanted` is the user's --process, or null. */
void comparison_doubt_traces(struct comparison *comparison,
                             const struct compared_trace traces[SIDES], const char *wanted);
