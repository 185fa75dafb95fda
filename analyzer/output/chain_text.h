/* Prints chains of pointers, the same way for every command. */
#pragma once

#include "model/run.h"
#include "output/terminal.h"

void print_chain(struct terminal *terminal, const struct run *run, const struct chain *chain);
void print_chains(struct terminal *terminal, const struct run *run, const struct chains *chains);
