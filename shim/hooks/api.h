/* The functions of heapsake.h. */
#pragma once

#include "base/sys.h"

/* Takes a checkpoint for a caller with these registers. `stack` is the fresh one in use, or null.
 */
void api_checkpoint(const char *name, bool at_exit, const struct registers *caller, void *stack);
