/* Types the blocks of a Python process. An object's header tells its type. A block that has none,
 * such as a list's items or an array's data, is named after the object that points at it. */
#pragma once

#include "graph/typing.h"

/* A Python type, as a checkpoint describes it; see python_type_numbers. */
struct python_class {
    const char *name, *base;
    uint64_t prefix, size;
    bool is_class;
};

const struct type *python_type_make(struct type_table *table, const struct python_class *class);

/* Call it before any edge is added. The types of parts go in `table`. */
void typing_expect_objects(struct graph *graph, struct type_table *table);

/* Call these before typing_find, in order of address. The first is false if the block has its
 * object already. The second names a word, as an attribute of the last object. */
bool typing_add_object(struct graph *graph, uint32_t block, const struct type *type);
void typing_add_attribute(struct graph *graph, uint64_t address, const char *name);

/* Whether either end of an edge is Python's. If so, it sets the edge's flaws; see ownership.h. */
bool typing_python_flaws(const struct graph *graph, uint32_t source, const struct edge *edge,
                         uint8_t *flaws);
