/* The blocks that C++'s containers make for themselves: nodes, control blocks, tables and buffers.
 */
#pragma once

#include "types/cxx_names.h"

/* If the class is a node or a control block, rewrites it as a TYPE_PART and returns true. */
bool cxx_adapt_part(struct type_reader *reader, struct cxx_entity entity, struct type *type);
bool cxx_is_part(const char *name);

/* The library allocates these as plain arrays, so DWARF has no types for them. Each takes the
 * container's element. */
struct type *cxx_buckets(struct type_reader *reader, struct cxx_entity element);
struct type *cxx_deque_map(struct type_reader *reader, struct cxx_entity element);
struct type *cxx_deque_buffer(struct type_reader *reader, struct cxx_entity element);
/* An array of the element, or the bits of a vector<bool>. */
struct type *cxx_vector_buffer(struct type_reader *reader, struct cxx_entity element);

/* The members of a struct, their members, and so on, each before its own. Offsets count from the
 * start of the struct. Unions and arrays are not entered, and the list's length is bounded. */
typedef ARRAY(struct member) cxx_subobjects;
cxx_subobjects cxx_subobjects_of(const struct type *type);

/* Whether it is a pointer to a node, or to a base class of one. */
bool cxx_is_link(const struct type *type);
