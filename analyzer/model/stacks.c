#include "model/stacks.h"

#include <inttypes.h>

#include "base/entry_bytes.h"
#include "base/text.h"
#include "format/hash.h"

void stacks_init(struct stacks *stacks, struct names *names)
{
    *stacks = (struct stacks){.names = names};
    stacks->name_cache = allocate(1, sizeof *stacks->name_cache);
    array_extend(&stacks->modules, 1);
    array_push(&stacks->locations, {.function = UNKNOWN_NAME});
    array_push(&stacks->frames, {.location_count = 1});
    array_extend(&stacks->nodes, STACK_FIRST);
    stacks_push(stacks, STACK_TRUNCATED, 0);
}

void stacks_free(struct stacks *stacks)
{
    ARRAY_EACH (module, &stacks->modules)
        array_free(&module->globals);
    array_free(&stacks->modules);
    array_free(&stacks->frames);
    array_free(&stacks->locations);
    array_free(&stacks->nodes);
    map_free(&stacks->module_by_key);
    map_free(&stacks->frame_by_address);
    map_free(&stacks->frame_by_source);
    map_free(&stacks->node_by_pair);
    ARRAY_EACH (list, &stacks->aliases)
        array_free(list);
    array_free(&stacks->aliases);
    map_free(&stacks->aliases_by_frame);
    struct name_cache *cache = stacks->name_cache;
    if (cache) {
        array_free(&cache->role_by_location);
        array_free(&cache->role_by_module);
        array_free(&cache->spellings);
        map_free(&cache->spellings_by_name);
        array_free(&cache->runs);
        free(cache);
    }
}

uint32_t stacks_module(struct stacks *stacks, uint64_t key)
{
    uint32_t *index = map_slot(&stacks->module_by_key, key);
    if (!*index) {
        *index = stacks->modules.count;
        array_add(&stacks->modules);
    }
    return *index;
}

static struct module *module_keyed(struct stacks *stacks, uint64_t key)
{
    uint32_t index = stacks_module(stacks, key);
    return &stacks->modules.items[index];
}

static uint32_t *frame_slot(struct stacks *stacks, uint64_t module_key, uint64_t address)
{
    return map_slot(&stacks->frame_by_address, module_key ^ hash_number(address));
}

uint32_t stacks_frame(struct stacks *stacks, uint64_t module_key, uint64_t address)
{
    uint32_t *index = frame_slot(stacks, module_key, address);
    if (!*index) {
        *index = stacks->frames.count;
        array_push(&stacks->frames, {stacks_module(stacks, module_key), .address = address});
    }
    return *index;
}

uint32_t stacks_push(struct stacks *stacks, uint32_t parent, uint32_t frame)
{
    uint32_t *index = &stacks->nodes.items[parent].first_child;
    if (*index && stacks->nodes.items[*index].frame != frame)
        index = map_slot(&stacks->node_by_pair, map_pair(parent, frame));
    if (*index)
        return *index;
    *index = stacks->nodes.count;
    const struct stack_node *outer = &stacks->nodes.items[parent];
    struct stack_node node = {parent, frame, outer->has_python, outer->has_script,
                              .has_import = outer->has_import};
    if (stacks->has_python || stacks->has_jit) {
        struct source_frame source = frame_function(stacks, &stacks->frames.items[frame], 0);
        node.has_python |= frame_is_python(&source);
        node.has_script |= node.has_python || frame_is_script(&source);
        node.has_import = node.has_import || frame_is_import(&source);
    }
    array_push(&stacks->nodes, node);
    return stacks->nodes.count - 1;
}

uint32_t stacks_find(const struct stacks *stacks, uint32_t parent, uint32_t frame)
{
    uint32_t first = stacks->nodes.items[parent].first_child;
    return first && stacks->nodes.items[first].frame != frame
               ? map_get(&stacks->node_by_pair, map_pair(parent, frame))
               : first;
}

void stacks_add_module(struct stacks *stacks, const struct note *note)
{
    size_t build_id_size = note->numbers[4];
    if (build_id_size > note->size)
        return;
    struct module *module = module_keyed(stacks, note->numbers[0]);
    module->flags = note->numbers[1];
    stacks->has_python |= module->flags & MODULE_PYTHON;
    stacks->has_jit |= module->flags & MODULE_JIT;
    module->path = names_from(stacks->names, (const char *)note->bytes + build_id_size,
                              note->size - build_id_size);
    module->name = basename(module->path);
    AUTO_FREE char *hex = text_in_hex(note->bytes, build_id_size);
    module->build_id = names_keep(stacks->names, hex);
}

uint32_t stacks_add_symbol(struct stacks *stacks, const struct note *entry)
{
    uint64_t key = entry->numbers[0], address = entry->numbers[1];
    uint32_t *index = frame_slot(stacks, key, address);
    if (*index)
        return 0;
    struct frame frame = {stacks_module(stacks, key), stacks->locations.count, 0, address};
    bool has_lines = entry->size > 0;
    for (struct entry_bytes bytes = entry_bytes_of(entry); bytes.at < bytes.end;) {
        struct source_location location = {.line = entry_take_number(&bytes)};
        location.function = entry_take_text(&bytes, stacks->names);
        location.file = entry_take_text(&bytes, stacks->names);
        has_lines &= location.line != 0;
        array_push(&stacks->locations, location);
        frame.location_count++;
    }

    uint32_t *same =
        has_lines ? map_slot(&stacks->frame_by_source, hash_bytes(key, entry->bytes, entry->size))
                  : index;
    if (*same) {
        stacks->locations.count = frame.first_location;
    } else {
        *same = stacks->frames.count;
        array_push(&stacks->frames, frame);
    }
    *index = *same;
    return frame.location_count;
}

void stacks_add_global(struct stacks *stacks, const struct note *entry)
{
    global_symbols *globals = &module_keyed(stacks, entry->numbers[0])->globals;
    uint64_t address = entry->numbers[1], size = entry->numbers[2];
    if (size && (!globals->count || array_last(globals)->address < address))
        array_push(globals, {names_from(stacks->names, entry->bytes, entry->size), address, size});
}

void stacks_add_aliases(struct stacks *stacks, const struct note *entry)
{
    uint32_t frame = stacks_frame(stacks, entry->numbers[0], entry->numbers[1]);
    alias_list *list = array_keyed(&stacks->aliases, &stacks->aliases_by_frame, frame);
    for (struct entry_bytes bytes = entry_bytes_of(entry); bytes.at < bytes.end;) {
        const char *name = entry_take_text(&bytes, stacks->names);
        if (name && list->count < FRAME_ALIASES_MAX && !is_among(name, list->items, list->count))
            array_push(list, name);
    }
}

const alias_list *frame_aliases(const struct stacks *stacks, uint32_t frame)
{
    static const alias_list none;
    uint32_t number = map_get(&stacks->aliases_by_frame, frame);
    return number ? &stacks->aliases.items[number - 1] : &none;
}

const struct global_symbol *module_global_at(const struct module *module, uint64_t address)
{
    const struct global_symbol *global = array_last_at_most(&module->globals, address, address);
    return global && address - global->address < global->size ? global : NULL;
}

const struct module *stack_caller(const struct stacks *stacks, uint32_t stack)
{
    return &stacks->modules.items[stacks->frames.items[stacks->nodes.items[stack].frame].module];
}

struct source_frame frame_function(const struct stacks *stacks, const struct frame *frame,
                                   uint32_t index)
{
    struct source_frame source = {.module = &stacks->modules.items[frame->module],
                                  .address = frame->address,
                                  .inlined = index + 1 < frame->location_count};
    if (frame->location_count)
        source.location = stacks->locations.items[frame->first_location + index];
    return source;
}

bool stack_next(struct stack_cursor *cursor, struct source_frame *out)
{
    const struct stacks *stacks = cursor->stacks;
    if (cursor->stack < STACK_FIRST)
        return false;
    const struct stack_node *node = &stacks->nodes.items[cursor->stack];
    *out = frame_function(stacks, &stacks->frames.items[node->frame], cursor->location);
    stack_step(cursor);
    return true;
}

bool frame_is_import(const struct source_frame *frame)
{
    return frame_is_python(frame) && starts_with(frame->location.file ?: "", IMPORT_FILES);
}

char *frame_name(const struct source_frame *frame)
{
    return frame->location.function
               ? format_string("%s", frame->location.function)
               : format_string("%s+0x%" PRIx64, frame->module->name ?: "?", frame->address);
}
