/* Names the functions and types that DWARF describes. gcc gives no linkage name to a C++ function
 * that is local to its unit, so such a name is put together from the scopes and the parameters'
 * types. */
#pragma once

#include "symbols/demangle.h"
#include "symbols/dwarf_copy.h"

/* Set `copy`, and zero the rest. */
struct dwarf_names {
    struct dwarf_copy *copy;
    struct demangler demangler;
    /* The key of these maps is an entry's address in memory. */
    struct map parent_by_entry, typedef_by_entry, composed_by_entry;
    struct map language_by_unit; /* of those that are imported */
    Dwarf_Off next_importer;
    ARRAY(Dwarf_Die) parents; /* and typedefs */
    word_list composed;
    ARRAY(char) text;
    unsigned parts_left;
};

void dwarf_names_free(struct dwarf_names *names);

/* The name as the source has it, or null. It lasts as long as `names`. */
const char *dwarf_names_function(struct dwarf_names *names, Dwarf_Die *function);

/* The name that the function's symbol should have, or null. */
const char *dwarf_names_symbol(struct dwarf_names *names, Dwarf_Die *function);

/* A type's full name, which lasts as long as `names`. An unnamed one takes its typedef's. */
const char *dwarf_names_type(struct dwarf_names *names, Dwarf_Die *type);

/* The namespace, class or function that a class or a function is declared in; false at the top
 * level. DWARF has no links to parents, so a unit is walked for them, once. */
bool dwarf_names_parent(struct dwarf_names *names, Dwarf_Die *die, Dwarf_Die *parent);

/* The entry's own DW_AT_name, or null. */
const char *dwarf_own_name(Dwarf_Die *die);

enum language {
    LANGUAGE_UNKNOWN, /* its unit does not say, as with those that dwz makes */
    LANGUAGE_C,
    LANGUAGE_CXX,
    LANGUAGE_RUST,
    LANGUAGE_OTHER
};

/* As the entry's own unit has it. */
enum language dwarf_language(Dwarf_Die *die);

/* The same, but one of dwz's units has the language of the first unit that imports it. */
enum language dwarf_names_language(struct dwarf_names *names, Dwarf_Die *die);

/* For DWARF_CHILDREN_EACH: makes a child that was not found, by libdw's `status`, an empty one. */
static inline void dwarf_clear_unless_found(Dwarf_Die *child, int status)
{
    child->addr = status ? NULL : child->addr;
}

static inline Dwarf_Die dwarf_first_child(Dwarf_Die *parent)
{
    Dwarf_Die child = {0};
    dwarf_clear_unless_found(&child, dwarf_child(parent, &child));
    return child;
}

#define DWARF_CHILDREN_EACH(child, parent) \
    for (Dwarf_Die child = dwarf_first_child(parent); /* NOLINT: a declaration */ \
         (child).addr; dwarf_clear_unless_found(&(child), dwarf_siblingof(&(child), &(child))))
