#include "replay/python_objects.h"

#include "base/entry_bytes.h"
#include "graph/typing_python.h"

static const char *name_of(const struct python_objects *objects, uint64_t number)
{
    return number - 1 < objects->names.count ? objects->names.items[number - 1] : NULL;
}

static void add_type(struct python_objects *objects, const uint64_t *numbers)
{
    const char *name = name_of(objects, numbers[PYTHON_TYPE_NAME]);
    const char *base = name_of(objects, numbers[PYTHON_TYPE_BASE]);
    array_push(&objects->types, name && base ? python_type_make(objects->table, name, base,
                                                                numbers[PYTHON_TYPE_PREFIX])
                                             : NULL);
}

static uint64_t take_step(struct entry_bytes *bytes)
{
    return (uint64_t)unzigzag(entry_take_number(bytes)) * POINTER_BYTES;
}

static void add_root(struct python_objects *objects, uint64_t address, struct python_name name)
{
    struct holder global = {HOLDER_GLOBAL, .name = name.name, .module = name.owner,
                            .is_python = true};
    uint32_t *node = map_slot(&objects->holders, address);
    if (!*node)
        *node = graph_holder(objects->graph,
                             name.is_local ? python_local(name.owner, name.name) : global);
}

static void add_variables(struct python_objects *objects, const struct note *note)
{
    uint64_t scope = note->numbers[0], address = 0;
    struct python_name name = {name_of(objects, note->numbers[1]), .is_variable = true,
                               .is_local = scope == SCOPE_RUNNING || scope == SCOPE_SUSPENDED};
    for (struct entry_bytes bytes = entry_bytes_of(note); name.owner && bytes.at < bytes.end;) {
        name.name = name_of(objects, entry_take_number(&bytes));
        address += take_step(&bytes);
        if (name.name && scope <= SCOPE_RUNNING)
            add_root(objects, address, name);
        else if (name.name && objects->has_object)
            typing_add_attribute(objects->graph, address, name);
    }
}

/* The block of an object, or NO_NODE if that was only something like one. */
static uint32_t block_of(const struct graph *graph, uint64_t start, const struct type *type)
{
    uint32_t block = type ? graph_block_at(graph, start & ~PIECE_TAG) : NO_NODE;
    return block != NO_NODE && graph->blocks[block].address == start &&
                   block_extent(&graph->blocks[block]) >= type->size
               ? block
               : NO_NODE;
}

static void add_objects(struct python_objects *objects, const struct note *note)
{
    uint64_t address = 0;
    for (struct entry_bytes bytes = entry_bytes_of(note); bytes.at < bytes.end;) {
        address += take_step(&bytes);
        uint64_t index = entry_take_number(&bytes) - 1;
        const struct type *type = index < objects->types.count ? objects->types.items[index] : NULL;
        uint32_t block = block_of(objects->graph, address, type);
        objects->has_object = block != NO_NODE && typing_add_object(objects->graph, block, type);
        for (uint64_t number; (number = entry_take_number(&bytes));) {
            const char *name = name_of(objects, number);
            address += take_step(&bytes);
            if (objects->has_object && name)
                typing_add_attribute(objects->graph, address,
                                     (struct python_name){type->name, .name = name});
        }
    }
}

void python_objects_take(struct python_objects *objects, const struct note *note)
{
    uint64_t number = note->numbers[0];
    typing_expect_objects(objects->graph, objects->table);
    if (note->type == NOTE_PYTHON_NAME && number == objects->names.count + 1)
        array_push(&objects->names, names_from(objects->table->names, note->bytes, note->size));
    else if (note->type == NOTE_PYTHON_TYPE && number == objects->types.count + 1)
        add_type(objects, note->numbers);
    else if (note->type == NOTE_PYTHON_VARIABLES)
        add_variables(objects, note);
    else if (note->type == NOTE_PYTHON_OBJECTS)
        add_objects(objects, note);
}

void python_objects_free(struct python_objects *objects)
{
    array_free(&objects->names);
    array_free(&objects->types);
    map_free(&objects->holders);
}
