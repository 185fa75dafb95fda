/* Puts stacks in tables, the same way for every command. */
#pragma once

#include "output/frame_words.h"
#include "output/terminal.h"

/* Fills the last row's next cell with the user's frame, and puts its callers in rows below, up to
 * `depth` frames in all. Library code between the user's frames is left out. A `depth` of 0 shows
 * every frame, from the allocator's caller on. */
void table_stack(struct table *table, const struct run *run, uint32_t stack, size_t depth);
