/* Says which of a run's processes was measured, by a role such as "a fork of server", which unlike
 * a pid is the same in each run. The process with the highest peak is chosen, so a change to the
 * program can move the choice to another process, and then the two sides cannot be compared. */
#pragma once

#include "base/json.h"
#include "model/run.h"

#define ROLES_KEY "process_ranking"

/* The distinct roles: the chosen process's first, then those of the others that match `wanted`. */
json_object *roles_of(const struct run *run, const struct process *chosen, const char *wanted);

/* Says why two lists of roles show different chosen processes; the caller frees the text. Null if
 * the process may be the same, perhaps renamed, or if either argument is not a list of roles. */
char *roles_conflict(json_object *one, json_object *other);
