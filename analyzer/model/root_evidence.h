/* What a trace says of the variables that hold pointers at its checkpoints, and of vtables. Each is
 * known by its module's key and the module's own address. A zeroed one is empty. */
#pragma once

#include "types/local.h"

/* A global or a thread-local variable, or a piece of one. */
struct static_variable {
    uint64_t address, size;
    uint64_t piece_offset;   /* in the whole variable */
    const char *name;        /* null if its symbol's will do */
    const struct type *type; /* of the whole variable, or null */
};

typedef ARRAY(struct static_variable) static_variables;

struct root_evidence {
    static_variables globals;
    struct map globals_by_place;
    ARRAY(const struct type *) classes;
    struct map classes_by_vtable;
    ARRAY(static_variables) thread_locals; /* each in order of address */
    struct map thread_locals_by_module;
    ARRAY(local_list) locals;
    struct map locals_by_place;
};

void root_evidence_free(struct root_evidence *evidence);

/* Of several entries for one place, the first counts. */
void root_evidence_add_variable(struct root_evidence *evidence, struct type_table *types,
                                const struct note *entry);
void root_evidence_add_vtable(struct root_evidence *evidence, struct type_table *types,
                              const struct note *entry);
/* Returns how many variables it has added, which is above LOCALS_MAX if the entry has too many. */
size_t root_evidence_add_locals(struct root_evidence *evidence, struct type_table *types,
                                const struct note *entry);

/* The global that starts there, or null. */
const struct static_variable *root_evidence_global(const struct root_evidence *evidence,
                                                   uint64_t module_key, uint64_t address);

/* The class that has its vtable's address point there, or null. */
const struct type *root_evidence_vtable(const struct root_evidence *evidence, uint64_t module_key,
                                        uint64_t address);

/* The variable that covers an offset in the module's thread-local data, or null. */
const struct static_variable *root_evidence_thread_local(const struct root_evidence *evidence,
                                                         uint64_t module_key, uint64_t offset);

/* The variables of a frame. The items last as long as `evidence`. */
local_list root_evidence_locals(const struct root_evidence *evidence, uint64_t module_key,
                                uint64_t address);
