/* The heap over time, in block characters, with the phases and checkpoints marked underneath. */
#pragma once

#include "model/process.h"
#include "output/terminal.h"

/* `letters` has the mark of each phase in order, or 0 for one that is not to be marked. */
void print_chart(struct terminal *terminal, const struct process *process, const char *letters);
