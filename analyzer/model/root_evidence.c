#include "model/root_evidence.h"

#include "format/hash.h"
#include "format/record.h"

void root_evidence_free(struct root_evidence *evidence)
{
    ARRAY_EACH (list, &evidence->thread_locals)
        array_free(&list->variables);
    ARRAY_EACH (list, &evidence->locals)
        array_free(list);
    array_free(&evidence->types);
    array_free(&evidence->thread_locals);
    array_free(&evidence->locals);
    map_free(&evidence->type_by_place);
    map_free(&evidence->thread_locals_by_module);
    map_free(&evidence->locals_by_place);
}

static uint64_t place_key(enum wanted_kind kind, uint64_t module_key, uint64_t address)
{
    return hash_number(module_key + kind) + address;
}

static void add_type(struct root_evidence *evidence, uint64_t place, const struct type *type)
{
    *array_keyed(&evidence->types, &evidence->type_by_place, place) = type;
}

static void add_variable(struct root_evidence *evidence, struct type_table *types,
                         const struct note *entry)
{
    const uint64_t *n = entry->numbers;
    const struct type *type = type_entry_refer(types, n[4]);
    if (n[1] == WANTED_GLOBAL) {
        add_type(evidence, place_key(WANTED_GLOBAL, n[0], n[2]), type);
    } else if (n[1] == WANTED_THREAD_LOCAL && entry->size) {
        struct thread_local_list *list =
            array_keyed(&evidence->thread_locals, &evidence->thread_locals_by_module, n[0]);
        array_push(&list->variables,
                   {n[2], n[3], names_from(types->names, entry->bytes, entry->size), type});
        list->is_sorted = false;
    }
}

/* The first entry for a frame counts. */
static void add_locals(struct root_evidence *evidence, struct type_table *types,
                       const struct note *entry)
{
    local_list *list = array_keyed(&evidence->locals, &evidence->locals_by_place,
                                   place_key(WANTED_FRAME, entry->numbers[0], entry->numbers[1]));
    if (list->count)
        return;
    struct entry_bytes bytes = entry_bytes_of(entry);
    while (bytes.at < bytes.end && list->count < LOCALS_MAX)
        array_push(list, local_read(&bytes, types));
}

void root_evidence_add(struct root_evidence *evidence, struct type_table *types,
                       const struct note *entry)
{
    const uint64_t *n = entry->numbers;
    if (entry->type == ENTRY_VARIABLE)
        add_variable(evidence, types, entry);
    else if (entry->type == ENTRY_VTABLE)
        add_type(evidence, place_key(WANTED_VTABLE, n[0], n[1]), type_entry_refer(types, n[2]));
    else
        add_locals(evidence, types, entry);
}

static const struct type *type_at(const struct root_evidence *evidence, uint64_t place)
{
    uint32_t number = map_get(&evidence->type_by_place, place);
    return number ? evidence->types.items[number - 1] : NULL;
}

const struct type *root_evidence_global(const struct root_evidence *evidence, uint64_t module_key,
                                        uint64_t address)
{
    return type_at(evidence, place_key(WANTED_GLOBAL, module_key, address));
}

const struct type *root_evidence_vtable(const struct root_evidence *evidence, uint64_t module_key,
                                        uint64_t address)
{
    return type_at(evidence, place_key(WANTED_VTABLE, module_key, address));
}

static int by_offset(const void *first, const void *second)
{
    const struct thread_local_variable *a = first, *b = second;
    return COMPARE(a->offset, b->offset);
}

const struct thread_local_variable *root_evidence_thread_local(struct root_evidence *evidence,
                                                               uint64_t module_key, uint64_t offset)
{
    uint32_t number = map_get(&evidence->thread_locals_by_module, module_key);
    if (!number)
        return NULL;
    struct thread_local_list *list = &evidence->thread_locals.items[number - 1];
    if (!list->is_sorted)
        array_sort(&list->variables, by_offset);
    list->is_sorted = true;
    const struct thread_local_variable *variable =
        array_last_at_most(&list->variables, offset, offset);
    return variable && offset - variable->offset < variable->size ? variable : NULL;
}

local_list root_evidence_locals(const struct root_evidence *evidence, uint64_t module_key,
                                uint64_t address)
{
    uint32_t number =
        map_get(&evidence->locals_by_place, place_key(WANTED_FRAME, module_key, address));
    return number ? evidence->locals.items[number - 1] : (local_list){0};
}
