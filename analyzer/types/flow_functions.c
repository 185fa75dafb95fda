/* The functions that a result is followed through, and those that they call. */
#include <dwarf.h>

#include "types/flow_state.h"

enum {
    /* A search among ranges goes back as far as the longest, so long ones are cut up. */
    PLACE_PIECE_BYTES = 256,
    PLACE_PIECES_MAX = 1 << 20,
    RANGES_MAX = 1024,
    STUB_INSTRUCTIONS_MAX = 6,
    /* A longer function is taken to return. */
    DEAD_END_INSTRUCTIONS_MAX = 160,
    REFERENCES_MAX = 8,
    RESULT_BYTES_MAX = 2 * WORD_BYTES, /* a larger one is returned in memory */
};

static void index_places(struct function *function)
{
    ARRAY_EACH (place, &function->variables->places) {
        uint64_t end = MAX(place->end, place->start + 1);
        for (uint64_t start = place->start, next;
             start < end && function->places.count < PLACE_PIECES_MAX; start = next) {
            next = start + MIN(end - start, PLACE_PIECE_BYTES);
            ranges_add(&function->places, start, next, place - function->variables->places.items);
        }
    }
    ranges_sort(&function->places);
}

static bool is_external(struct result_flow *flow, Dwarf_Die die)
{
    struct dwarf_copy *copy = debug_info_names(flow->debug_info)->copy;
    for (int i = 0; i < REFERENCES_MAX; i++) {
        if (dwarf_hasattr(&die, DW_AT_external))
            return true;
        if (!dwarf_copy_follow(copy, &die, DW_AT_abstract_origin, &die) &&
            !dwarf_copy_follow(copy, &die, DW_AT_specification, &die))
            break;
    }
    return false;
}

static void describe_result(struct result_flow *flow, struct function *function, uint64_t entry)
{
    struct type *type = type_read_of(flow->reader, &function->die);
    if (!type) {
        /* -g1 leaves out every type and every variable. */
        function->may_return_pointer = !function->variables->variables.count;
        return;
    }
    struct field field = type_field(type, 0);
    function->may_return_pointer =
        type->size <= RESULT_BYTES_MAX && (type->kind != TYPE_SCALAR || type->size == WORD_BYTES);
    if (function->may_return_pointer && field.pointer)
        function->returned = type_target(flow->reader, (struct type *)field.pointer);
    /* A suffix such as ".isra.0" marks a copy that gcc has changed. */
    const char *symbol = symbol_file_function(flow->file, entry).name;
    function->must_return_result =
        is_external(flow, function->die) && symbol && !strchr(symbol, '.');
}

static void describe(struct result_flow *flow, struct function *function, uint64_t entry)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; function->code.count < RANGES_MAX &&
                             (next = dwarf_ranges(&function->die, next, &base, &start, &end)) > 0;)
        ranges_add(&function->code, start, end, 0);
    function->variables = debug_info_variables(flow->debug_info, &function->die);
    index_places(function);
    describe_result(flow, function, entry);
}

const struct function *flow_function(struct result_flow *flow, uint64_t address)
{
    Dwarf_Die die;
    uint64_t entry = 0;
    bool has_dwarf =
        flow->debug_info && debug_info_function(flow->debug_info, address, &die, &entry);
    struct function_symbol symbol = {0};
    if (!has_dwarf)
        symbol = symbol_file_function(flow->file, address);
    struct function **slot =
        array_keyed(&flow->functions, &flow->function_by_key, has_dwarf ? entry : symbol.start);
    if (*slot)
        return *slot;

    struct function *function = *slot = allocate(1, sizeof *function);
    if (has_dwarf) {
        function->die = die;
        describe(flow, function, entry);
    } else {
        function->may_return_pointer = true;
        ranges_add(&function->code, symbol.start, symbol.name ? symbol.end : UINT64_MAX, 0);
    }
    ranges_sort(&function->code);
    return function;
}

const struct import *flow_import(struct result_flow *flow, struct value value)
{
    const struct origin *origin = machine_origin(&flow->machine, value);
    return origin->kind == ORIGIN_LOAD && !origin->left.symbol && value.scale == 1
               ? module_code_import(flow->code, origin->left.offset)
               : NULL;
}

/* The import that the code at an address merely jumps to, or null. */
static const struct import *import_of_stub(struct result_flow *flow, uint64_t address)
{
    const struct calling_convention *convention = flow->machine.convention;
    struct machine_state state;
    struct instruction instruction;
    machine_start(&flow->machine, &state, address);
    struct machine_state before = state;
    for (int i = 0; i < STUB_INSTRUCTIONS_MAX; i++) {
        if (!decoder_read(flow->decoder, state.address, &instruction))
            return NULL;
        if (instruction.control != CONTROL_NEXT)
            break;
        machine_step(&flow->machine, &state, &instruction);
    }
    for (unsigned i = 0; i < convention->argument_count; i++) {
        unsigned argument = convention->arguments[i];
        if (!value_equals(state.registers[argument], before.registers[argument]))
            return NULL;
    }
    return instruction.control == CONTROL_JUMP
               ? flow_import(flow, machine_read(&flow->machine, &state, instruction.target))
               : NULL;
}

struct callee *flow_callee(struct result_flow *flow, struct value target)
{
    const struct import *import = target.offset ? NULL : flow_import(flow, target);
    if (target.symbol && !import)
        return NULL;
    struct callee **slot =
        array_keyed(&flow->callees, &flow->callee_by_key, import ? import->slot : target.offset);
    if (*slot)
        return *slot;

    struct callee *callee = *slot = allocate(1, sizeof *callee);
    if (!import) {
        callee->address = target.offset;
        callee->symbol = symbol_file_function(flow->file, target.offset).name;
        import = callee->symbol ? NULL : import_of_stub(flow, target.offset);
    }
    if (import) {
        callee->address = import->definition;
        callee->symbol = import->name;
    }
    callee->known = libc_function(callee->symbol);
    return callee;
}

static bool is_tail_call(struct result_flow *flow, const struct function_symbol *from,
                         const struct instruction *jump)
{
    uint64_t target = (uint64_t)jump->target.offset;
    if (jump->target.is_memory || jump->target.base != REGISTER_ZERO)
        return true;
    if (target >= from->start && target < from->end)
        return false;
    const char *name = symbol_file_function(flow->file, target).name;
    return !name || !strstr(name, ".cold");
}

static bool has_way_back(struct result_flow *flow, uint64_t address)
{
    struct function_symbol symbol = symbol_file_function(flow->file, address);
    struct instruction instruction;
    for (int i = 0; symbol.name && i < DEAD_END_INSTRUCTIONS_MAX; i++) {
        if (address >= symbol.end)
            return false;
        if (!decoder_read(flow->decoder, address, &instruction) ||
            instruction.control == CONTROL_RETURN)
            break;
        if ((instruction.control == CONTROL_JUMP || instruction.control == CONTROL_BRANCH) &&
            is_tail_call(flow, &symbol, &instruction))
            break;
        address += instruction.size;
    }
    return true;
}

bool flow_never_returns(struct result_flow *flow, struct callee *callee)
{
    if (!callee || callee->known || !callee->address)
        return has_effect(callee, EFFECT_NEVER_RETURNS);
    if (callee->returns == RETURNS_UNASKED)
        callee->returns = has_way_back(flow, callee->address) ? RETURNS_MAYBE : RETURNS_NEVER;
    return callee->returns == RETURNS_NEVER;
}

void flow_find_cfa(struct result_flow *flow, struct machine_state *state)
{
    unsigned base;
    int64_t offset;
    if (module_code_cfa(flow->code, state->address, &base, &offset) && base < GENERAL_REGISTERS)
        state->cfa = value_plus(state->registers[base], offset);
}

void flow_functions_free(struct result_flow *flow)
{
    ARRAY_EACH (function, &flow->functions) {
        array_free(&(*function)->code);
        array_free(&(*function)->places);
        free(*function);
    }
    ARRAY_EACH (callee, &flow->callees) {
        for (size_t i = 0; i < ARGUMENTS_MAX; i++)
            free((*callee)->arguments[i]);
        free(*callee);
    }
    array_free(&flow->functions);
    array_free(&flow->callees);
    map_free(&flow->function_by_key);
    map_free(&flow->callee_by_key);
}
