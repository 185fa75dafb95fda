/* What the files of typing share. typing_sites.c types blocks by the calls that made them,
 * typing_owners.c checks those against their containers, typing_pointers.c types the rest by what
 * points at them, and typing.c and typing_places.c answer questions about the result. */
#pragma once

#include "graph/typing_python.h"

/* How a block is made of a type. */
enum form {
    FORM_WHOLE,
    FORM_ARRAY,
    FORM_START, /* the rest of the block is unknown */
};

/* How good the evidence for a block's type is. Better evidence replaces it. */
enum certainty {
    UNTYPED,
    /* Programs point at bytes, numbers and pointers within any struct, so those types say little.
     */
    GUESSED,
    PARTIAL, /* the type is known to be its start */
    POINTED, /* the type of a pointer to it fits it */
    SETTLED, /* by its call or its vtable, which a dangling pointer cannot overrule */
    DISPUTED /* so it has no type */
};

struct shaped_type {
    const struct type *type; /* null if unknown; an array's element */
    enum form form;
};

/* A block whose first words tell its type. */
struct object_use {
    uint32_t block;
    const struct type *type;
};

struct named_word {
    uint64_t address;
    uint32_t attribute; /* its index plus one */
};

struct typing {
    struct names *names;
    ARRAY(struct object_use) vtables;
    uint8_t *certainties;             /* by block; null if the trace has no types */
    uint8_t *sources;                 /* likewise */
    ARRAY(struct shaped_type) shaped; /* by number */
    struct map number_by_shape;
    /* The keys of types that stand for the first members of several others without being a member
     * of them, as lua's GCObject does. No block has such a type. */
    struct map headers;
    ARRAY(const char *) members;
    struct map member_by_path;
    struct cached_field *fields;

    /* For typing_python.c. */
    struct type_table *python_types;
    ARRAY(struct object_use) objects;
    ARRAY(struct python_name) attributes;
    ARRAY(struct named_word) named_words;
    ARRAY(const struct type *) parts;
    struct map attribute_index, part_index;
    uint32_t *attribute_by_edge; /* as in a named_word; null if there are no objects */
};

uint32_t typing_number_of(struct typing *typing, struct shaped_type shaped);

static inline void typing_set(const struct graph *graph, uint32_t block, uint32_t number,
                              enum certainty certainty, enum type_source source)
{
    graph->type_of[block] = number;
    graph->typing->certainties[block] = certainty;
    graph->typing->sources[block] = source;
}

static inline enum type_source source_of_call(const struct stack_evidence *evidence)
{
    return evidence->flags & CALL_CERTAIN ? SOURCE_LIBRARY_CALL : SOURCE_RESULT;
}

/* The type of a block or of a holder's variable. */
static inline struct shaped_type typing_of_node(const struct graph *graph, uint32_t node)
{
    if (node < graph->block_count)
        return graph->typing->shaped.items[typing_number(graph, node)];
    return (struct shaped_type){
        .type = node < graph_apex(graph) ? graph_holder_at(graph, node)->type : NULL};
}

/* The field at an offset in a block or a variable. Past the known part, nothing is known of it. */
struct field typing_field(const struct graph *graph, uint32_t node, uint64_t offset);

static inline bool holds_pointers(const struct graph *graph, uint32_t block)
{
    return graph->first_edge.items[block] != graph->first_edge.items[block + 1];
}

/* Bytes, a number or a pointer. */
static inline bool is_plain(const struct type *type)
{
    return type->kind == TYPE_SCALAR || type->kind == TYPE_POINTER;
}

/* A type that is an array becomes its element, as an array. Any other is whole. */
struct shaped_type shaped_from(const struct type *type);

/* Whether a block of this size can be the whole of a type, which may have a flexible tail. */
bool size_fits(const struct type *type, uint64_t size);

/* What a block's pointers past its first element say of its being an array of that element. */
enum array_sign {
    NO_SIGN = 0,
    SIGN_FOR = 1,
    SIGN_AGAINST = 2,
};

unsigned typing_array_signs(const struct graph *graph, uint32_t block, const struct type *element);

void typing_by_sites(const struct graph *graph);
void typing_by_vtables(const struct graph *graph);
void typing_by_owners(const struct graph *graph);
void typing_by_pointers(const struct graph *graph);
void typing_by_objects(struct graph *graph);

/* False unless the edge comes from a Python object, a part of one, or a Python variable. */
bool typing_python_place(const struct graph *graph, uint32_t source, const struct edge *edge,
                         struct edge_place *place);
