/* Puts stacks in tables, the same way for every command. */
#pragma once

#include "output/frame_words.h"
#include "output/terminal.h"

/* Fills the last row's next cell with the user's frame, and puts its callers in rows below, up to
 * `depth` frames in all. Library code between the user's frames is left out. A `depth` of 0 shows
 * every frame, from the allocator's caller on. */
void table_stack(struct table *table, const struct run *run, uint32_t stack, size_t depth);

/* Equal for stacks that table_stack prints alike. */
uint64_t stack_text_key(const struct run *run, uint32_t stack, size_t depth);

/* What the user's lines call, among the sites of one table. A zeroed one is empty. */
struct site_lines {
    struct map callees;
};

void site_lines_add(struct site_lines *lines, const struct run *run, uint32_t stack);

static inline void site_lines_free(struct site_lines *lines)
{
    map_free(&lines->callees);
}

/* As table_stack, but where sites of one line call different functions, it tells them apart:
 * "load at a.rs:7, via HashMap::insert". In either, a frame that has no name gets this. */
void table_site(struct table *table, const struct run *run, uint32_t stack, size_t depth,
                const struct site_lines *lines);
