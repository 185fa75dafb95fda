/* The report's section on memory outside the heap. */
#pragma once

#include "output/heap_text.h"

/* The program's own mappings, by owner and by call site. It is left out if they are small beside
 * the heap, unless `top` is 0. */
void print_mappings(struct terminal *terminal, const struct run *run, const struct process *process,
                    size_t top);

bool has_notable_mappings(const struct process *process);
