/* The types of a graph's blocks, and the members that its pointers are in. Types only name things:
 * they never decide what is reachable. Every name is interned, so equal names are equal pointers.
 */
#pragma once

#include "graph/graph.h"
#include "model/details.h"

/* The graph makes and frees its own. */
struct typing *typing_new(struct names *names);
void typing_free(struct typing *typing);

/* Says that a block begins with a pointer to this class's vtable. Call it before typing_find. */
void typing_add_vtable(struct graph *graph, uint32_t block, const struct type *type);

/* Gives each block its type. Call it after graph_finish, and before any of the rest. */
void typing_find(struct graph *graph);

/* A small number for a block's type, below typing_count. It is 0 for the unknown type. */
static inline uint32_t typing_number(const struct graph *graph, uint32_t block)
{
    assert(block < graph->block_count);
    return graph->type_of ? graph->type_of[block] : 0;
}

/* Only of a block that has a type. */
enum type_source typing_source(const struct graph *graph, uint32_t block);

/* Of a block's type, or of its element; or null. */
const struct type *typing_layout(const struct graph *graph, uint32_t block);

uint32_t typing_count(const struct graph *graph);

struct block_type {
    /* "Session", "array of char", "starts with struct header", "std::map node of ..."; or null */
    const char *name;
    const char *subject; /* the T of "array of T" or "starts with T"; else the same as `name` */
    const char *element; /* the T of a part that holds just one T, as a list's node does; or null */
    bool is_part;        /* of a container: a node, a control block or a table */
    bool is_single;      /* such a part of a smart pointer, with one element */
    bool is_array;
    const struct type *layout; /* of the subject */
    uint32_t
        whole; /* its own number; for a Python object's attributes, that of the object's type */
};

/* Two numbers may have one name, as two closures can. */
struct block_type typing_describe(const struct graph *graph, uint32_t number);

/* Where an edge's pointer is, in the block or the holder that it comes from. */
struct edge_place {
    /* Its member, as "in.next" or "slots[·]". It is empty if the pointer or the container is the
     * whole variable or element, and null if unknown. It ends at a container. */
    const char *member;
    const char *container; /* the type of the container whose own pointer it is, or null */
    /* The outermost type around it that is the program's own, and the member of that: "Session"
     * and "user" for a map node's "second.user". Both are null if there is no such type. */
    const char *owner, *own_member;
    const struct type *pointer; /* its own type, or null */
    bool is_single;             /* the container is a smart pointer or the like */
    bool is_weak;               /* the container does not own what it points to */
    bool is_link;               /* it leads from one part of a container to another */
    bool is_scalar;             /* the type has a number or bytes there */

    bool is_python;         /* the rest is only for a pointer of Python's */
    bool is_variable;       /* `owner` is a class, or the function of a suspended frame */
    bool is_local;          /* the latter */
    const char *value_type; /* of the object that it leads to, or null */
    const char *brief;      /* as in a step */
};

/* It is cached by type and offset, so it may be asked of every edge. */
struct edge_place typing_place(const struct graph *graph, uint32_t source, const struct edge *edge);

/* Whether the pointer in that place is one to the very type that its target has. */
bool typing_agrees(const struct graph *graph, const struct edge_place *place,
                   const struct edge *edge);

/* The same member with its indexes, as "slots[3]". It is not cached: ask it of few edges. */
const char *typing_member(const struct graph *graph, uint32_t source, const struct edge *edge);
