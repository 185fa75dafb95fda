/* The layouts of a program's types: as much as it takes to name a block and the pointers in it.
 * `record` reads them from DWARF (type_reader.h), and the replay from the trace (type_entry.h).
 *
 * They may come from damaged input, so a type may contain itself, and any type pointer may be null.
 */
#pragma once

#include <stdbool.h>

#include "base/names.h"

enum {
    POINTER_BYTES = 8
};

/* Traces store these numbers, and the flags. */
enum type_kind {
    TYPE_OPAQUE, /* only its name is known, and perhaps its size */
    TYPE_SCALAR, /* it holds no pointer to a block: a number, an enum, a function pointer */
    TYPE_POINTER,
    TYPE_ARRAY,
    TYPE_STRUCT,
    TYPE_UNION,    /* which member is in use cannot be known, so no pointer in it has a type */
    TYPE_VARIANTS, /* Rust's enum: a pointer has a type if the variants with one there agree */
};

enum type_flags {
    /* A library's container, string or smart pointer. A member's path ends at it, unless it goes
     * on into a payload. */
    TYPE_CONTAINER = 1,
    /* A block that a container makes: a node, a control block, a table. Its name says so. A pointer
     * outside its payloads is a link to another part of the same container. */
    TYPE_PART = 2,
    /* A container with one element at most, such as a smart pointer or std::function; or its part.
     */
    TYPE_SINGLE = 4,
    /* A pointer that leads into the middle of its target by design. */
    TYPE_INTERIOR = 8,
    /* A class with virtual functions, so a pointer to it may lead to a derived class. */
    TYPE_POLYMORPHIC = 16,
    /* A container that does not own what it points to, such as std::weak_ptr. */
    TYPE_WEAK = 32,
};

/* What a block of Python's is. Each of the last three belongs to an object of its `target`. */
enum python_form {
    PYTHON_NONE,
    PYTHON_OBJECT,
    PYTHON_SEQUENCE,  /* an object with items in its own block, as a tuple is */
    PYTHON_CONTAINER, /* one with items in other blocks */
    PYTHON_CODE,      /* its instructions cache pointers to objects that it does not hold */
    PYTHON_FRAME,     /* it has operands, which stay in it after their use */
    PYTHON_WEAK,      /* a weak reference */
    PYTHON_TEXT,      /* a str or bytes: what looks like a pointer to an object is none */
    PYTHON_DATA,
    PYTHON_ITEMS,
    PYTHON_ATTRIBUTES,
};

struct member {
    const char *name; /* null if it adds nothing to a path, as for a base class */
    uint64_t offset;
    struct type *type;
    bool is_payload; /* in a container or a part: the program's own value, not the library's */
};

struct type {
    uint64_t key; /* the same wherever the same type is described; never 0 */
    enum type_kind kind;
    unsigned flags;
    const char *name; /* in full, as the source spells it */
    uint64_t size;    /* 0 if unknown, and for an array of unknown length */
    /* An array's element, or what a pointer leads to; null for void. A pointer to a container's
     * buffer leads to an array of unknown length. While DWARF is being read, use type_target. */
    struct type *target;
    /* In order of offset. The last may be an array of unknown length: a flexible tail. */
    ARRAY(struct member) members;
    enum python_form python;
    uint32_t prefix; /* how many bytes a Python object's block has before the object */
};

/* Owns types, by key. A zeroed one is empty, but needs `names` before use. */
struct type_table {
    struct names *names;
    ARRAY(struct type *) types;
    struct map by_key;
};

/* The type with this key. A new one is opaque and has no name, until the caller fills it in. */
struct type *type_table_slot(struct type_table *table, uint64_t key);
void type_table_free(struct type_table *table);

/* Two compilers describe one type a little differently, so this goes by name and size. The names
 * must be from one pool. */
bool type_same(const struct type *a, const struct type *b);

/* The array of unknown length that a type is or ends in, with its offset; or null. */
const struct type *type_tail(const struct type *type, uint64_t *offset);

/* Whether `inner` lies at the very start of `outer`, or is `outer`. */
bool type_starts_with(const struct type *outer, const struct type *inner);

/* What is at some offset in a type. */
struct field {
    /* The pointer that starts there. Null if there is none, or if its type cannot be known. */
    const struct type *pointer;
    const struct type *container; /* the outermost one whose own pointer it is, or null */
    bool is_link;                 /* it is a part's own pointer, outside any payload */
    bool is_scalar;               /* no pointer can start there */
    bool may_be_unused; /* it is in an array or a variant, where an old value may be left */
    uint64_t path_key;  /* equal for paths that differ only in their indexes; 0 for an empty one */
    /* The outermost type around it that is the program's own, or null; and its offset in that. */
    const struct type *owner;
    uint64_t owner_offset;
};

struct field type_field(const struct type *type, uint64_t offset);

/* The path to the field, as "in.next" or "slots[3]". Without `indexes` it is "slots[·]". It ends at
 * a container, a union or an opaque type, and may be empty. It is the caller's to free. */
char *type_field_path(const struct type *type, uint64_t offset, bool indexes);
