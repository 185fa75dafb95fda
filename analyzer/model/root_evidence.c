#include "model/root_evidence.h"

#include "format/hash.h"
#include "format/record.h"

/* For each module. It bounds the cost of keeping them in order, and the rest only lack a name. */
enum {
    THREAD_LOCALS_MAX = 4096
};

void root_evidence_free(struct root_evidence *evidence)
{
    ARRAY_EACH (list, &evidence->thread_locals)
        array_free(list);
    ARRAY_EACH (list, &evidence->locals)
        array_free(list);
    array_free(&evidence->globals);
    array_free(&evidence->classes);
    array_free(&evidence->thread_locals);
    array_free(&evidence->locals);
    map_free(&evidence->globals_by_place);
    map_free(&evidence->classes_by_vtable);
    map_free(&evidence->thread_locals_by_module);
    map_free(&evidence->locals_by_place);
}

static uint64_t place_key(uint64_t module_key, uint64_t address)
{
    return hash_number(module_key) + address;
}

static void insert_thread_local(static_variables *list, struct static_variable variable)
{
    const struct static_variable *before = array_last_at_most(list, address, variable.address);
    if (list->count == THREAD_LOCALS_MAX || (before && before->address == variable.address))
        return;
    size_t index = before ? before - list->items + 1 : 0, later = list->count - index;
    array_add(list);
    memmove(&list->items[index + 1], &list->items[index], later * sizeof variable);
    list->items[index] = variable;
}

void root_evidence_add_variable(struct root_evidence *evidence, struct type_table *types,
                                const struct note *entry)
{
    const uint64_t *n = entry->numbers;
    struct entry_bytes bytes = entry_bytes_of(entry);
    struct static_variable variable = {n[2], n[3], n[5], entry_take_text(&bytes, types->names),
                                       type_entry_refer(types, n[4])};
    if (n[1] == WANTED_GLOBAL && !root_evidence_global(evidence, n[0], n[2]))
        *array_keyed(&evidence->globals, &evidence->globals_by_place, place_key(n[0], n[2])) =
            variable;
    else if (n[1] == WANTED_THREAD_LOCAL && variable.name)
        insert_thread_local(
            array_keyed(&evidence->thread_locals, &evidence->thread_locals_by_module, n[0]),
            variable);
}

void root_evidence_add_vtable(struct root_evidence *evidence, struct type_table *types,
                              const struct note *entry)
{
    const uint64_t *n = entry->numbers;
    const struct type **known =
        array_keyed(&evidence->classes, &evidence->classes_by_vtable, place_key(n[0], n[1]));
    *known = *known ?: type_entry_refer(types, n[2]);
}

size_t root_evidence_add_locals(struct root_evidence *evidence, struct type_table *types,
                                const struct note *entry)
{
    local_list *list = array_keyed(&evidence->locals, &evidence->locals_by_place,
                                   place_key(entry->numbers[0], entry->numbers[1]));
    if (list->count)
        return 0;
    struct entry_bytes bytes = entry_bytes_of(entry);
    while (bytes.at < bytes.end && list->count <= LOCALS_MAX)
        array_push(list, local_read(&bytes, types));
    return list->count;
}

const struct static_variable *root_evidence_global(const struct root_evidence *evidence,
                                                   uint64_t module_key, uint64_t address)
{
    uint32_t number = map_get(&evidence->globals_by_place, place_key(module_key, address));
    return number ? &evidence->globals.items[number - 1] : NULL;
}

const struct type *root_evidence_vtable(const struct root_evidence *evidence, uint64_t module_key,
                                        uint64_t address)
{
    uint32_t number = map_get(&evidence->classes_by_vtable, place_key(module_key, address));
    return number ? evidence->classes.items[number - 1] : NULL;
}

const struct static_variable *root_evidence_thread_local(const struct root_evidence *evidence,
                                                         uint64_t module_key, uint64_t offset)
{
    uint32_t number = map_get(&evidence->thread_locals_by_module, module_key);
    if (!number)
        return NULL;
    const struct static_variable *variable =
        array_last_at_most(&evidence->thread_locals.items[number - 1], address, offset);
    return variable && offset - variable->address < variable->size ? variable : NULL;
}

local_list root_evidence_locals(const struct root_evidence *evidence, uint64_t module_key,
                                uint64_t address)
{
    uint32_t number = map_get(&evidence->locals_by_place, place_key(module_key, address));
    return number ? evidence->locals.items[number - 1] : (local_list){0};
}
