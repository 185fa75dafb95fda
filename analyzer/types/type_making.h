/* What type_reader.c, which reads types, shares with type_making.c, which keeps one of each. */
#pragma once

#include "format/hash.h"
#include "symbols/dwarf_index.h"
#include "types/type_reader.h"

/* What the reader has yet to do for a type. */
struct progress {
    Dwarf_Die die;
    bool lacks_body;
    struct type *definition; /* of one that is only declared, once it has been looked for */
};

struct type_reader {
    struct dwarf_names *dwarf;
    struct dwarf_index *index;
    struct names names;
    struct type_table table;
    ARRAY(struct progress) progress; /* in the order of the table */
    struct map head_by_entry;        /* by an entry's address in memory, to an index in the table */
    unsigned depth;
};

/* The one type like `model`, whose own key tells it from others with its name and size. `is_new`
 * may be null. */
struct type *type_intern(struct type_reader *reader, struct type model, bool *is_new);
struct type *type_intern_pointer(struct type_reader *reader, struct type *target, unsigned flags,
                                 const char *name, bool *is_new);

void type_sort_members(struct type *type);
