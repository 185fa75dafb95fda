/* The life of a snapshot, step by step, with the phases and checkpoints that a trace measures.
 * Both scenarios take the checkpoints `captured`, `evicted` and `cleared`. */
#pragma once

#include "options.h"
#include "output.h"

/* Takes the chosen fixture through every phase. */
void scenario_benchmark(const struct options *options, struct output *output);

/* Has a thread capture one input of each kind, hand the snapshot over and end. */
void scenario_retention(const struct options *options, struct output *output);
