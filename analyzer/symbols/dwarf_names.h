/* Names the functions that DWARF describes. gcc gives no linkage name to a C++ function that is
 * local to its unit, so such a name is put together from the scopes and the parameters' types. */
#pragma once

#include "symbols/demangle.h"
#include "symbols/dwarf_copy.h"

/* Set `copy`, and zero the rest. */
struct dwarf_names {
    struct dwarf_copy *copy;
    struct demangler demangler;
    /* The key of both maps is an entry's address in memory. */
    struct map parent_by_entry, composed_by_entry;
    ARRAY(Dwarf_Die) parents;
    word_list composed;
    ARRAY(char) text;
    unsigned parts_left;
};

void dwarf_names_free(struct dwarf_names *names);

/* The name as the source has it, or null. It lasts as long as `names`. */
const char *dwarf_names_function(struct dwarf_names *names, Dwarf_Die *function);

/* The name that the function's symbol should have, or null. */
const char *dwarf_names_symbol(struct dwarf_names *names, Dwarf_Die *function);
