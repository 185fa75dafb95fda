/* Which of a run's processes was measured, in words that hold from one run to the next. The choice
 * goes by peak, so a change can move it, and the two sides' figures are then not comparable. */
#pragma once

#include "base/json.h"
#include "model/run.h"

#define ROLES_KEY "process_ranking"

/* A list of distinct texts: the chosen one's, then those of the others that match `wanted`. */
json_object *roles_of(const struct run *run, const struct process *chosen, const char *wanted);

/* Null if the two may be of the same process, if only under a new name, or if either is no such
 * list. Else the reason in words, which is the caller's to free. */
char *roles_conflict(json_object *one, json_object *other);
