/* What a user is told about names: which frames lack them, and what `symbolize` has found. */
#pragma once

#include "model/run.h"
#include "output/terminal.h"
#include "symbolizer/renaming.h"

/* One line on how to name the frames of stripped modules, if a user would miss any. `process` is a
 * user's --process, or null. */
word_list describe_naming_hints(const struct run *run, const char *process);

/* Only for the modules whose unnamed frames the terminal has shown. Its `unnamed` must be set. */
void print_naming_hint(struct terminal *terminal, const struct run *run, const char *process);

/* A row for each module, and then what is still missing. */
void print_renaming(struct terminal *terminal, const struct renaming *renaming);
