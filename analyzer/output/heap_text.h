/* Stacks, holders and processes, in the form that every command's text gives them. */
#pragma once

#include "base/units.h"
#include "model/run.h"
#include "output/table.h"

/* Fills the last row's next cell with a stack's first frame, and puts the others in rows below. */
void table_stack(struct table *table, const struct run *run, uint32_t stack, size_t depth);

/* These are the caller's to free. */
char *describe_site(const struct run *run, uint32_t stack); /* by one frame */
char *describe_holder(const struct run *run, const struct holder *holder);
char *describe_command(const struct process *process);
char *describe_checkpoint(const struct process *process, const struct checkpoint *checkpoint);

struct words describe_amount(struct amount amount); /* "1.50 KiB in 3 blocks" */

void print_gaps(struct terminal *terminal, const struct run *run);

/* Says whose the next lines are, if the run has several processes. */
void print_process_title(struct terminal *terminal, const struct run *run,
                         const struct process *process);
