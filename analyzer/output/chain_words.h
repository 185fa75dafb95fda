/* The wording of holders and chains, on the terms of words.h. */
#pragma once

#include "output/words.h"

char *describe_holder(const struct run *run, const struct holder *holder);

char *describe_chain(const struct chain *chain); /* "3 chains of this shape to 1.50 KiB" */
char *describe_chains_left_out(const struct chains *chains); /* null if none is */
char *describe_step(const struct step *step);                /* "1,024 B (at +16) × 3" */

/* False where the pointer's offset would mean nothing to a reader, as in a stack or a register. */
bool step_shows_offset(const struct chain *chain, const struct step *step);
