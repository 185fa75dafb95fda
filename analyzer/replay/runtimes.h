/* What is known of interpreters, whose small objects are in arenas that they map themselves. */
#pragma once

#include "model/run.h"

/* Null unless the sentinel has hits in mappings. Else it says that those may not be live, and which
 * setting of the runtime would tell. */
const char *runtime_advice(const struct run *run, const struct process *process,
                           const struct sentinel *sentinel);

/* Why a scan of this process cannot find every leak, or null if nothing is known against it. */
const char *runtime_hiding_leaks(const struct run *run, const struct process *process);
