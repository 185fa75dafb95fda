/* Works out what one module's calls say of the types of their blocks. */
#pragma once

#include "types/result_flow.h"
#include "types/type_entry.h"

/* What reading a module's types needs. A zeroed one has not been opened. */
struct module_types {
    struct symbol_file *file;
    struct type_reader *reader;
    struct result_flow *flow;
};

/* Does nothing the second time. */
void module_types_open(struct module_types *types, struct symbol_file *file);
void module_types_close(struct module_types *types);

struct call_evidence module_types_of_call(struct module_types *types, uint64_t address);
