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
    struct python_class class = {name, name_of(objects, numbers[PYTHON_TYPE_BASE]),
                                 numbers[PYTHON_TYPE_PREFIX], numbers[PYTHON_TYPE_SIZE],
                                 numbers[PYTHON_TYPE_IS_CLASS]};
    array_push(&objects->types, name ? python_type_make(objects->table, &class) : NULL);
}

static uint64_t take_step(struct entry_bytes *bytes)
{
    return (uint64_t)unzigzag(entry_take_number(bytes)) * POINTER_BYTES;
}

static void add_variables(struct python_objects *objects, const struct note *note)
{
    const char *scope = name_of(objects, note->numbers[1]);
    uint64_t address = 0;
    for (struct entry_bytes bytes = entry_bytes_of(note); scope && bytes.at < bytes.end;) {
        const char *name = name_of(objects, entry_take_number(&bytes));
        address += take_step(&bytes);
        struct holder global = {HOLDER_GLOBAL, .name = name, .module = scope, .is_python = true};
        struct holder local = {HOLDER_STACK, .function = scope, .variable = name,
                               .is_python = true};
        uint32_t *node = map_slot(&objects->holders, address);
        if (name && !*node)
            *node = graph_holder(objects->graph, note->numbers[0] ? local : global);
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
        bool is_taken = block != NO_NODE && typing_add_object(objects->graph, block, type);
        for (uint64_t name; (name = entry_take_number(&bytes));) {
            address += take_step(&bytes);
            if (is_taken && name_of(objects, name))
                typing_add_attribute(objects->graph, address, name_of(objects, name));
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
