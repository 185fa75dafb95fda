/* What a trace says of the variables that hold pointers at its checkpoints, and of vtables. Each is
 * known by its module's key and the module's own address. A zeroed one is empty. */
#pragma once

#include "types/local.h"

struct thread_local_variable {
    uint64_t offset, size;
    const char *name;
    const struct type *type; /* or null */
};

struct thread_local_list {
    ARRAY(struct thread_local_variable) variables;
    bool is_sorted;
};

struct root_evidence {
    ARRAY(const struct type *) types; /* of globals and of vtables */
    struct map type_by_place;
    ARRAY(struct thread_local_list) thread_locals;
    struct map thread_locals_by_module;
    ARRAY(local_list) locals;
    struct map locals_by_place;
};

void root_evidence_free(struct root_evidence *evidence);

/* Takes an ENTRY_VARIABLE, an ENTRY_VTABLE or an ENTRY_LOCALS. */
void root_evidence_add(struct root_evidence *evidence, struct type_table *types,
                       const struct note *entry);

/* The type of the global that starts there, or null. */
const struct type *root_evidence_global(const struct root_evidence *evidence, uint64_t module_key,
                                        uint64_t address);

/* The class that has its vtable's address point there, or null. */
const struct type *root_evidence_vtable(const struct root_evidence *evidence, uint64_t module_key,
                                        uint64_t address);

/* The variable that covers an offset in the module's thread-local data, or null. */
const struct thread_local_variable *
root_evidence_thread_local(struct root_evidence *evidence, uint64_t module_key, uint64_t offset);

/* The variables of a frame. The items last as long as `evidence`. */
local_list root_evidence_locals(const struct root_evidence *evidence, uint64_t module_key,
                                uint64_t address);
