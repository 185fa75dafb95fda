#include "symbolizer/locals.h"

#include <dwarf.h>

#include "symbols/debug_info.h"
#include "symbols/module_code.h"

enum {
    ORIGINS_MAX = 8,
    TYPE_STEPS_MAX = 256
};

/* DWARF's numbers. */
static const struct machine {
    unsigned id, stack_pointer, frame_pointer;
} machines[] = {
    {EM_X86_64, 7, 6},
    {EM_AARCH64, 31, 29},
};

static const struct machine *machine_of(struct symbol_file *file)
{
    const struct module_code *code = symbol_file_code(file);
    for (size_t i = 0; code && i < COUNT_OF(machines); i++)
        if (machines[i].id == module_code_machine(code))
            return &machines[i];
    return NULL;
}

static bool may_hold_pointer(const struct type *type, unsigned *steps)
{
    if (!type || type->kind == TYPE_SCALAR || (type->size && type->size < POINTER_BYTES))
        return false;
    if (type->kind == TYPE_POINTER || type->kind == TYPE_OPAQUE || type->flags & TYPE_CONTAINER ||
        ++*steps > TYPE_STEPS_MAX)
        return true;
    if (type->kind == TYPE_ARRAY)
        return may_hold_pointer(type->target, steps);
    ARRAY_EACH (member, &type->members)
        if (may_hold_pointer(member->type, steps))
            return true;
    return false;
}

/* Sets the base and the offset. False for a place that a checkpoint does not know. */
static bool locate(struct local *local, const struct variable_place *place,
                   const struct machine *machine)
{
    local->offset = place->offset;
    if (place->kind == PLACE_REGISTER)
        local->base = LOCAL_IN_REGISTER + place->base;
    else if (place->base == BASE_CFA)
        local->base = LOCAL_AT_CFA;
    else if (machine && place->base == machine->stack_pointer)
        local->base = LOCAL_AT_SP;
    else if (machine && place->base == machine->frame_pointer)
        local->base = LOCAL_AT_BP;
    else
        return false;
    return place->kind != PLACE_VALUE;
}

struct declaration {
    const char *name;
    Dwarf_Word line;
    bool is_artificial;
};

/* An inlined copy of a variable has only its location. The rest is in its abstract origin. */
static struct declaration declaration_of(struct dwarf_copy *copy, Dwarf_Die die)
{
    struct declaration found = {0};
    for (int i = 0; i < ORIGINS_MAX; i++) {
        Dwarf_Attribute attribute;
        found.name = found.name ?: dwarf_own_name(&die);
        found.is_artificial |= dwarf_hasattr(&die, DW_AT_artificial);
        if (!found.line)
            dwarf_formudata(dwarf_attr(&die, DW_AT_decl_line, &attribute), &found.line);
        if (!dwarf_copy_follow(copy, &die, DW_AT_abstract_origin, &die))
            break;
    }
    return found;
}

const char *locals_name_of(struct dwarf_copy *copy, Dwarf_Die variable)
{
    return declaration_of(copy, variable).name;
}

/* Most variables have one place for their whole scope, which holds leftovers until they are set.
 * So the current line must tell. False if the declaration has not been reached. A plain pointer is
 * never sure: it may be declared with no value, and it outlives a `free`. */
static bool judge_by_line(struct local *local, const struct variable_place *place,
                          uint64_t declared, uint64_t current)
{
    bool is_known = declared && current;
    bool is_set =
        !place->is_for_scope || (is_known && declared < current && place->kind != PLACE_REGISTER);
    local->staleness = is_set ? STALE_PLAIN_POINTERS : STALE_ALL;
    return !place->is_for_scope || !is_known || declared <= current;
}

/* Its index among the frame's functions, or their count if the address is not in it. */
static size_t find_scope(const struct debug_frames *frames, const Dwarf_Die *function)
{
    size_t index = 0;
    while (index < frames->scopes.count && frames->scopes.items[index].addr != function->addr)
        index++;
    return index;
}

local_list locals_at(struct module_types *module, uint64_t address)
{
    local_list locals = {0};
    const struct debug_frames *frames = symbol_file_frames(module->file, address);
    if (!frames->scopes.count)
        return locals;
    struct debug_info *info = symbol_file_debug_info(module->file);
    const struct function_variables *all = debug_info_variables(info, array_last(&frames->scopes));
    const struct machine *machine = machine_of(module->file);
    ARRAY_EACH (place, &all->places) {
        struct variable variable = all->variables.items[place->variable];
        struct local local = {.piece_offset = place->piece_offset};
        if (address < place->start || address >= place->end || locals.count == LOCALS_MAX ||
            !locate(&local, place, machine))
            continue;
        size_t scope = find_scope(frames, &variable.function);
        struct declaration declaration = declaration_of(debug_info_names(info)->copy, variable.die);
        if (scope == frames->scopes.count ||
            (!variable.is_parameter &&
             !judge_by_line(&local, place, declaration.line, frames->locations.items[scope].line)))
            continue;
        local.type = type_read_of(module->reader, &variable.die);
        if (!may_hold_pointer(local.type, &(unsigned){0}))
            continue;
        /* `this` is artificial too, unlike the hidden variables of a range-based for. */
        local.name = declaration.is_artificial && !variable.is_parameter ? NULL : declaration.name;
        local.size = place->piece_size ?: local.type->size;
        local.depth = frames->scopes.count - 1 - scope;
        array_push(&locals, local);
    }
    return locals;
}
