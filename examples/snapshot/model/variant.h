/* The two ways for a snapshot to remember the history: the bug and its fix. They render the same
 * lines, and differ only in what the render callback's context keeps alive. */
#pragma once

#include "line.h"

struct variant {
    const char *name;
    void *(*make_context)(struct inputs *inputs);
    void (*render)(const void *context, size_t index, struct line *line);
    void (*free_context)(void *context);
};

extern const struct variant variant_retaining, variant_fixed;

/* Null for an unknown name. */
const struct variant *variant_find(const char *name);
