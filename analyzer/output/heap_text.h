/* Prints stacks, chains of pointers and processes, the same way for every command. */
#pragma once

#include "output/table.h"
#include "output/words.h"

/* Fills the last row's next cell with a stack's first frame, and puts the others in rows below. */
void table_stack(struct table *table, const struct run *run, uint32_t stack, size_t depth);

void print_chain(struct terminal *terminal, const struct run *run, const struct chain *chain);
void print_chains(struct terminal *terminal, const struct run *run, const struct chains *chains);

/* Prints the reasons why the trace is incomplete, if it is. */
void print_gaps(struct terminal *terminal, const struct run *run);

/* Prints the process's command as a heading, if the run has several processes. */
void print_process_title(struct terminal *terminal, const struct run *run,
                         const struct process *process);
