/* Finds entries that no address of code leads to: a struct's definition, and a global variable.
 * DWARF has no dependable index, so the units are walked, each once, and only until one has it. */
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "symbols/split_units.h"

/* How far the walk for one kind of entry has come, and what it has found. */
struct dwarf_walk {
    Dwarf_Off next_unit;
    bool in_shared_file, ended;
    struct map last_by_key; /* to an index in `entries` or in `places`, plus one */
};

/* A variable that has a fixed place; or a piece of one, since clang splits a static struct whose
 * address is never taken. */
struct static_place {
    Dwarf_Die variable;
    Dwarf_Die function; /* that declares it; `addr` is null if none does */
    uint64_t piece_offset;
    bool is_piece;
};

/* Set the first four, and zero the rest. */
struct dwarf_index {
    struct dwarf_copy *copy;
    struct split_units *split;
    uint64_t thread_data_start, thread_data_end; /* of the image that each thread's is made from */
    struct dwarf_walk definitions, variables;
    ARRAY(struct indexed_entry {
        Dwarf_Die die;
        uint32_t earlier; /* with the same key: its index plus one */
    }) entries;
    ARRAY(struct static_place) places;
};

void dwarf_index_free(struct dwarf_index *index);

typedef ARRAY(Dwarf_Die) dwarf_entries;

/* The definitions of the structs, classes or unions with this qualified name, as DWARF or the
 * demangler spells it. Without `all`, at least one if there is any. The caller frees the array. */
dwarf_entries dwarf_index_definitions(struct dwarf_index *index, const char *name, bool all);

/* What starts at one of the module's addresses or, if it is `thread_local`, at that offset in the
 * module's thread-local data. Null if nothing does. The next call invalidates the pointer. */
const struct static_place *dwarf_index_place(struct dwarf_index *index, uint64_t address,
                                             bool thread_local);

/* The same for whole variables only. */
bool dwarf_index_variable(struct dwarf_index *index, uint64_t address, bool thread_local,
                          Dwarf_Die *variable);
