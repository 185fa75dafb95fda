/* Sends an attached process's calls to the shim's hooks, which the loader would have done had the
 * shim been preloaded. While tracing is off, a hook only passes its call on. */
#pragma once

#include <stdbool.h>

/* False if the kernel refused some of it. Then call redirect_undo. */
bool redirect_calls(void);
void redirect_undo(void);
