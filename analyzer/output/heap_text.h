/* Prints stacks, processes and checkpoints, the same way for every command. */
#pragma once

#include "output/stack_text.h"
#include "output/words.h"

/* Prints the reasons why the trace is incomplete, if it is. */
void print_gaps(struct terminal *terminal, const struct run *run);

/* Prints the process's command as a heading, if the run has several processes. */
void print_process_title(struct terminal *terminal, const struct run *run,
                         const struct process *process);

/* The report's tables of checkpoints. If a name repeats, only its last checkpoint is shown, unless
 * `all`. Types and holders are those of the fullest, or of the fullest that is `wanted`. */
void print_checkpoints(struct terminal *terminal, const struct run *run,
                       const struct process *process, const char *wanted, bool all);

/* Unless it `was_asked`, a table that would add nothing to the named roots' is left out. */
void print_holders(struct terminal *terminal, const struct run *run, const struct process *process,
                   const struct checkpoint *checkpoint, bool was_asked);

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
