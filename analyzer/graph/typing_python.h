/* Types the blocks of a Python process. An object's header tells its type. A block that has none,
 * such as a list's items or an array's data, is named after the object that points at it. */
#pragma once

#include "graph/typing.h"

/* See python_type_numbers. */
const struct type *python_type_make(struct type_table *table, const char *name, const char *base,
                                    uint64_t prefix);

/* What a word is called. */
struct python_name {
    const char *owner; /* the type of its object; for a variable, its class or its function */
    const char *name;
    bool is_variable, is_local;
};

static inline struct holder python_local(const char *function, const char *variable)
{
    return (struct holder){HOLDER_STACK, .function = function, .variable = variable,
                           .is_python = true};
}

/* Call it before any edge is added. The types of parts go in `table`. */
void typing_expect_objects(struct graph *graph, struct type_table *table);

/* Call these before typing_find. Objects come in order of address, and the first is false if the
 * block has one already. */
bool typing_add_object(struct graph *graph, uint32_t block, const struct type *type);
void typing_add_attribute(struct graph *graph, uint64_t address, struct python_name name);

/* Whether either end of an edge is Python's. If so, it sets the edge's flaws; see ownership.h. */
bool typing_python_flaws(const struct graph *graph, uint32_t source, const struct edge *edge,
                         uint8_t *flaws);
