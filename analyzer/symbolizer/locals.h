/* Finds the variables that exist at an instruction and can hold a pointer. */
#pragma once

#include "symbolizer/module_types.h"
#include "symbols/dwarf_copy.h"
#include "types/local.h"

/* `address` is a frame's. The caller frees the array. Names last as long as the module. */
local_list locals_at(struct module_types *module, uint64_t address);

/* A variable's name in the source, or null. */
const char *locals_name_of(struct dwarf_copy *copy, Dwarf_Die variable);
