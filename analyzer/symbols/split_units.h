/* The units of -gsplit-dwarf. The module has only a skeleton of each, with its lines. The rest is
 * in a .dwo file, or with that of the other units in a package, MODULE.dwp. */
#pragma once

#include "symbols/dwarf_copy.h"
#include "symbols/symbol_file.h"

struct split_units;

/* `file` has the skeletons. The result keeps no reference to it, nor to the module's path. */
struct split_units *split_units_new(const struct elf_file *file, const char *module_path,
                                    const struct file_search *search);
void split_units_free(struct split_units *units);

/* The entry that has a unit's functions and types: its split unit's if it is a skeleton and that is
 * found, and else its own. The unit must be of a dwarf_copy. */
Dwarf_Die split_units_entry(struct split_units *units, Dwarf_Die *unit);

/* How many were wanted so far, and not found. */
size_t split_units_missing(const struct split_units *units);
