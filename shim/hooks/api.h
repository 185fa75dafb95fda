/* The functions of heapsake.h. */
#pragma once

#include "scan/checkpoint.h"

/* Takes a checkpoint for a caller with these registers. `stack` is the fresh stack, or null. */
void api_checkpoint(struct checkpoint_options options, const struct registers *caller, void *stack);

/* The same for a thread that has filled in `self` already, and has blocked every signal. */
void api_checkpoint_as(struct parked *self, void *stack, struct checkpoint_options options);
