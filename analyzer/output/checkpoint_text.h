/* What the checkpoints found, as text. */
#pragma once

#include "output/heap_text.h"

/* The report's tables. Of the checkpoints with one name, only the last is shown, unless `all`. */
void print_checkpoints(struct terminal *terminal, const struct run *run,
                       const struct process *process, bool all);

/* Warnings of what one could not see. */
void print_blind_spots(struct terminal *terminal, const struct process *process,
                       const struct checkpoint *checkpoint);

/* The hits that are in no block. */
void print_hits_outside_heap(struct terminal *terminal, const struct run *run,
                             const struct sentinel *sentinel);

void print_leak_sites(struct terminal *terminal, const struct run *run, const struct leaks *leaks,
                      size_t top);

void print_difference(struct terminal *terminal, const struct run *run,
                      const struct process *process, const struct checkpoint *checkpoint);
