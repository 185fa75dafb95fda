/* What a page shows of one input: a caption, then its text if it has any, then a newline.
 * A line never holds replay or image bytes, and nothing here allocates. */
#pragma once

#include "inputs.h"

struct line {
    char caption[80];
    struct payload *text; /* borrowed, or null */
};

void line_describe(struct line *line, const struct inputs *inputs, size_t index);

size_t line_size(const struct line *line);

/* Copies at most `room` characters, from `offset` on, and returns how many. */
size_t line_copy(const struct line *line, size_t offset, char *target, size_t room);
