/* The report's tables of a process's checkpoints. */
#pragma once

#include "output/heap_text.h"

/* Of the checkpoints with one name, only the last is shown, unless `all`. */
void print_checkpoints(struct terminal *terminal, const struct run *run,
                       const struct process *process, bool all);
