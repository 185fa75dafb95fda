/* Suggests the name in a trace that a mistyped option value was meant to be. */
#pragma once

#include "base/spelling.h"
#include "model/run.h"

/* For the first of the names that the run lacks and has a near one for. A name may be null. */
struct hint hint_from_run(const struct run *run, const char *const given[NAME_KINDS]);

#define HINT_FROM_RUN(run, ...) hint_from_run(run, (const char *const[NAME_KINDS]){__VA_ARGS__})
