/* Prints chains of pointers and lost cycles, the same way for every command. */
#pragma once

#include "model/run.h"
#include "output/terminal.h"

/* Prints them as one tree. */
void print_chains(struct terminal *terminal, const struct run *run, const struct chains *chains);

/* Prints a line or two for each of the first `top` shapes; 0 is all. */
void print_cycles(struct terminal *terminal, const struct run *run, const cycle_list *cycles,
                  size_t top);
