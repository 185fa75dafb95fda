/* Writes a first policy from a good run: the rules that hold in it, with headroom on each limit. */
#pragma once

#include "base/error.h"
#include "base/json.h"
#include "model/run.h"

/* `headroom` is in percent. `process` limits the policy to one program, unless it is null. Returns
 * null if the run lacks evidence, so that no rule could pass. */
json_object *starter_policy(const struct run *run, const char *process, uint64_t headroom,
                            struct error *error);
