/* Takes in what a checkpoint says of Python's objects and variables, and passes it to the graph. */
#pragma once

#include "format/note.h"
#include "graph/graph.h"

struct python_objects {
    struct graph *graph;
    struct type_table *table; /* the run's, since chains outlast the graph */
    /* By the checkpoint's numbers, less one. */
    ARRAY(const char *) names;
    ARRAY(const struct type *) types;
    bool has_object;    /* the last one was at a block */
    struct map holders; /* by the address of a variable, its node */
};

void python_objects_take(struct python_objects *objects, const struct note *note);
void python_objects_free(struct python_objects *objects);

/* The holder that stands for the variable at an address, or 0. */
static inline uint32_t python_variable_at(const struct python_objects *objects, uint64_t address)
{
    return objects->holders.count ? map_get(&objects->holders, address) : 0;
}
