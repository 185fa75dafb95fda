/* Chains of pointers as text: a row for each block. */
#pragma once

#include "output/heap_text.h"

void print_chain(struct terminal *terminal, const struct run *run, const struct chain *chain);
void print_chains(struct terminal *terminal, const struct run *run, const struct chains *chains);
