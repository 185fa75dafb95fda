/* Stores what debug info says of the places that a checkpoint has asked for: variables, the frames
 * of stopped threads, and vtables. Nothing is stored where it says nothing. */
#pragma once

#include "format/record.h"
#include "symbolizer/module_types.h"

struct root_writer {
    struct type_writer *types;
    struct module_types *module; /* it must be open */
    uint64_t module_key;
};

void roots_put_variable(const struct root_writer *writer, enum wanted_kind kind,
                        struct global_symbol symbol);
void roots_put_locals(const struct root_writer *writer, uint64_t address);
void roots_put_vtable(const struct root_writer *writer, uint64_t address, uint64_t class_name);
