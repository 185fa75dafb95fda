/* Tells `record` which addresses of a module a checkpoint refers to, so that it reads debug info
 * for those alone. Each is written once, in a dictionary lane. Only the thread that has stopped the
 * others may use this. */
#pragma once

#include "format/record.h"

/* `address` is the module's own. */
void wanted_add(enum wanted_kind kind, uint64_t module_key, uint64_t address);

/* The same for a vtable, which is written at once. `name` is where its class's name is, or 0. */
void wanted_add_vtable(uint64_t module_key, uint64_t address, uint64_t name);

/* Writes what was added. Call it before writing a note that refers to any of that. */
void wanted_flush(void);

/* For a new trace, which has none of the addresses so far. */
void wanted_forget(void);
