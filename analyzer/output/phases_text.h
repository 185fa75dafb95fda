/* The report's chart, phases and owners. The occurrences of a phase are one row. */
#pragma once

#include "model/process.h"
#include "output/terminal.h"

/* With `all`, no row is left out for the sake of the screen. */
void print_phases_and_owners(struct terminal *terminal, const struct process *process, bool all);

/* Whether the program's own mappings are large enough, beside its heap, to be reported. */
bool has_notable_mappings(const struct process *process);
