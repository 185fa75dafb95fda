/* Prints what checkpoints found: the report's tables, and the parts that other commands show. */
#pragma once

#include "output/heap_text.h"

/* The report's tables. If a name repeats, only its last checkpoint is shown, unless `all`. */
void print_checkpoints(struct terminal *terminal, const struct run *run,
                       const struct process *process, bool all);

void print_blind_spots(struct terminal *terminal, const struct process *process,
                       const struct checkpoint *checkpoint);
void print_hits_outside_heap(struct terminal *terminal, const struct run *run,
                             const struct sentinel *sentinel, unsigned places); /* a bit for each */
void print_leak_sites(struct terminal *terminal, const struct run *run, const struct leaks *leaks,
                      size_t top);
void print_difference(struct terminal *terminal, const struct run *run,
                      const struct process *process, const struct checkpoint *checkpoint);

/* The sites whose blocks were freed with the sentinel in them; see question.freed_sites. */
void print_freed_sites(struct terminal *terminal, const struct run *run,
                       const struct sentinel *sentinel);
