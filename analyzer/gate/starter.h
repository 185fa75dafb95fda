/* Writes a first policy from a good run: what holds in it, with room to spare. */
#pragma once

#include "base/error.h"
#include "base/json.h"
#include "model/run.h"

/* `headroom` is in percent. `process` narrows it, unless it is null. Null if the run lacks the
 * evidence that any rule would need. */
json_object *starter_policy(const struct run *run, const char *process, uint64_t headroom,
                            struct error *error);
