#include "base/text.h"
#include "types/flow_state.h"
#include "types/library.h"

enum {
    /* How much of the code before a call is run, to learn its arguments and its destination. */
    LEAD_IN_BYTES = 64,
    LEAD_IN_BYTES_MAX = 1024,
    ALIGNMENT_MAX = 64,
};

struct result_flow *result_flow_new(struct symbol_file *file, struct type_reader *reader)
{
    struct result_flow *flow = allocate(1, sizeof *flow);
    flow->file = file;
    flow->reader = reader;
    flow->debug_info = symbol_file_debug_info(file);
    flow->code = symbol_file_code(file);
    flow->decoder = flow->code ? decoder_new(flow->code) : NULL;
    flow->machine.convention = flow->decoder ? decoder_convention(flow->decoder) : NULL;
    return flow;
}

void result_flow_free(struct result_flow *flow)
{
    flow_functions_free(flow);
    machine_free(&flow->machine);
    decoder_free(flow->decoder);
    free(flow);
}

/* For `new T[n]`, clang asks for SIZE_MAX if the size overflows. No block comes of that. */
static void select_valid_size(struct machine *machine, struct machine_state *state,
                              const struct instruction *selection)
{
    for (int side = 0; side < 2; side++) {
        if (value_is_constant(machine_read(machine, state, selection->moves[side].from),
                              SIZE_MAX)) {
            machine_move(machine, state, &selection->moves[!side]);
            state->address += selection->size;
            return;
        }
    }
    machine_step(machine, state, selection);
}

/* Runs the code from `start` in a straight line, up to the call that ends at `end`. */
static bool run_to_call(struct result_flow *flow, uint64_t start, uint64_t end,
                        struct machine_state *state, struct instruction *instruction)
{
    machine_start(&flow->machine, state, start);
    while (state->address < end && decoder_read(flow->decoder, state->address, instruction)) {
        uint64_t next = instruction->address + instruction->size;
        if (next == end)
            return instruction->control == CONTROL_CALL;
        bool goes_on = instruction->control != CONTROL_JUMP &&
                       instruction->control != CONTROL_RETURN &&
                       instruction->control != CONTROL_TRAP;
        if (instruction->control == CONTROL_CALL)
            goes_on = !has_effect(flow_called(flow, state, instruction), EFFECT_NEVER_RETURNS);
        if (instruction->control == CONTROL_SELECT)
            select_valid_size(&flow->machine, state, instruction);
        else if (goes_on)
            machine_step(&flow->machine, state, instruction);
        else
            machine_start(&flow->machine, state, next);
    }
    return false;
}

/* Gives the state just before the call that `address` is the last byte of. */
static bool find_call(struct result_flow *flow, const struct function *function, uint64_t address,
                      struct machine_state *state, struct instruction *call)
{
    /* The lengths that a call has on x86-64, the most usual first. */
    static const uint8_t call_sizes[] = {5, 6, 2, 3, 4, 7};
    const struct range *code = ranges_find(&function->code, address);
    if (!code)
        return false;
    uint64_t end = address + 1, start = end - MIN(end - code->start, LEAD_IN_BYTES);
    /* Where instructions differ in length, only the line table tells where one starts. */
    if (start != code->start && !flow->machine.convention->instruction_bytes)
        start = flow->debug_info ? debug_info_line_start(flow->debug_info, start) : 0;
    if (start >= code->start && end - start <= LEAD_IN_BYTES_MAX &&
        run_to_call(flow, start, end, state, call))
        return true;
    for (size_t i = 0; i < COUNT_OF(call_sizes); i++)
        if (run_to_call(flow, end - call_sizes[i], end, state, call))
            return true;
    return false;
}

/* Follows the block of a call that `before` is about to make. `called` is null if it is unknown. */
static struct reach follow_block(struct moment before, const struct instruction *call,
                                 const struct callee *callee, const struct function *called)
{
    struct result_flow *flow = before.flow;
    const struct calling_convention *convention = flow->machine.convention;
    struct machine_state state = *before.state;
    struct value destination = state.registers[convention->arguments[0]];
    bool stores = has_effect(callee, EFFECT_ALLOCATES_INTO_FIRST);
    machine_step(&flow->machine, &state, call);
    if (stores)
        machine_store(&state, destination, FOLLOWED_VALUE);
    else
        state.registers[convention->result] = FOLLOWED_VALUE;

    struct reach reach = flow_follow((struct moment){flow, before.function, &state});
    if (stores && before.function->variables)
        reach_add_declared(&reach, flow_target_at(before, destination, 0), false);
    reach.is_returned &= !reach.is_returned_moved;
    if (reach.is_returned && before.function->must_return_result)
        reach_add_declared(&reach, before.function->returned, reach.may_be_kept);
    /* A callee that ends in a tail call has no frame of its own to tell this. */
    if (called && (called->must_return_result || reach.is_used || reach.count))
        reach_add_declared(&reach, called->returned, false);
    return reach;
}

static bool is_of_library(const struct type *type)
{
    return starts_with(type->name, "std::") || starts_with(type->name, "__gnu_cxx::");
}

/* Whether `inner` is taken for a base or a first member of `outer`. Every constructor at offset 0
 * gets the same `this`, and a container's layout no longer shows its bases. */
static bool is_inside_of(const struct reached_type *inner, const struct reached_type *outer)
{
    const struct type *a = inner->type, *b = outer->type;
    if (a->kind != TYPE_STRUCT || b->kind != TYPE_STRUCT || !is_of_library(a) ||
        a->size > b->size || type_starts_with(a, b))
        return false;
    return a->size < b->size || !is_of_library(b) || outer->rank < inner->rank ||
           (outer->rank == inner->rank && outer < inner);
}

/* Only when there are too many: what the block starts with may be all that fits its size. */
static bool is_start_of(const struct reached_type *inner, const struct reached_type *outer)
{
    return inner->type->kind == TYPE_SCALAR || type_starts_with(outer->type, inner->type);
}

static void drop_types(struct reach *reach, unsigned enough,
                       bool (*is_implied)(const struct reached_type *, const struct reached_type *))
{
    for (unsigned i = reach->count; i-- && reach->count > enough;) {
        bool drops = false;
        for (unsigned other = 0; other < reach->count; other++)
            drops |= other != i && is_implied(&reach->types[i], &reach->types[other]);
        if (drops)
            reach_remove(reach, i);
    }
}

/* A wrapper that returns `void *` may see the memory as bytes, whatever it is for, and must if it
 * puts a header first. */
static void drop_bytes(struct reach *reach)
{
    for (unsigned i = reach->count; i--;)
        if (is_byte(reach->types[i].type))
            reach_remove(reach, i);
}

static struct call_evidence evidence_of_text(struct result_flow *flow)
{
    return (struct call_evidence){CALL_OF_LIBRARY | CALL_COUNTED,
                                  {type_make_scalar(flow->reader, "char", 1)}};
}

/* Follows the elements of a `new T[n]` that has put n before them. Null if it has not. */
static struct type *follow_past_length(struct moment before, const struct instruction *call)
{
    struct result_flow *flow = before.flow;
    /* The length takes as much room as the elements' alignment. */
    for (uint64_t room = WORD_BYTES; room <= ALIGNMENT_MAX; room *= 2) {
        struct machine_state state = *before.state;
        machine_step(&flow->machine, &state, call);
        state.registers[flow->machine.convention->result] =
            value_plus(FOLLOWED_VALUE, -(int64_t)room);
        struct reach reach = flow_follow((struct moment){flow, before.function, &state});
        if (!reach.count)
            continue;
        drop_types(&reach, 1, is_inside_of);
        drop_types(&reach, 1, is_start_of);
        struct type *array = reach.count == 1 && !reach.overflows
                                 ? cxx_array_with_length(flow->reader, reach.types[0].type)
                                 : NULL;
        return array && array->size == room ? array : NULL;
    }
    return NULL;
}

bool result_flow_is_handed_on(struct result_flow *flow, uint64_t address, Dwarf_Die inlined)
{
    if (!flow->decoder)
        return false;
    struct machine_state state;
    struct instruction call;
    struct moment before = {flow, flow_function(flow, address), &state};
    flow->machine.origins.count = 0;
    if (!find_call(flow, before.function, address, &state, &call))
        return false;
    const struct callee *callee = flow_called(flow, &state, &call);
    flow_find_cfa(flow, &state);
    flow->watched = &inlined;
    struct reach reach = follow_block(before, &call, callee, NULL);
    flow->watched = NULL;
    return (reach.is_used || reach.is_returned) && !reach.may_be_cut_up;
}

struct call_evidence result_flow_follow(struct result_flow *flow, uint64_t address)
{
    const struct known_function *own =
        libc_function(symbol_file_function(flow->file, address).name);
    if (own && own->effect == EFFECT_ALLOCATES_TEXT)
        return evidence_of_text(flow);
    if (!flow->decoder)
        return (struct call_evidence){.flags = flow->code ? CALL_NOT_FOLLOWED : 0};

    struct call_evidence evidence = {0};
    struct machine_state state;
    struct instruction call;
    struct moment before = {flow, flow_function(flow, address), &state};
    flow->machine.origins.count = 0;
    if (!find_call(flow, before.function, address, &state, &call))
        return evidence;
    struct callee *callee = flow_called(flow, &state, &call);
    if (has_effect(callee, EFFECT_ALLOCATES_TEXT))
        return evidence_of_text(flow);
    const struct function *called =
        callee && callee->address && !callee->known ? flow_function(flow, callee->address) : NULL;
    if (called && !called->may_return_pointer)
        return evidence;
    flow_find_cfa(flow, &state);

    struct reach reach = follow_block(before, &call, callee, called);
    if (!reach.count && !reach.is_returned && has_effect(callee, EFFECT_ALLOCATES_ARRAY)) {
        struct type *array = follow_past_length(before, &call);
        return (struct call_evidence){array ? CALL_CERTAIN : 0, {array}};
    }
    if ((reach.is_returned || reach.is_returned_moved) && !before.function->returned)
        drop_bytes(&reach);
    drop_types(&reach, 1, is_inside_of);
    drop_types(&reach, CALL_TYPES_MAX, is_start_of);
    /* Leaving out any other type could hide a conflict. */
    if (reach.count > CALL_TYPES_MAX || reach.overflows)
        return evidence;
    uint64_t largest = 0;
    for (unsigned i = 0; i < reach.count; i++) {
        evidence.types[i] = reach.types[i].type;
        evidence.flags |= reach.types[i].is_doubtful ? CALL_FIRST_IS_DOUBTFUL << i : 0;
        raise_to(&largest, reach.types[i].type->size);
    }
    if (reach.is_returned)
        evidence.flags |= CALL_PASSES_ON | (reach.may_be_cut_up ? CALL_MAY_CUT_UP : 0) |
                          (reach.may_be_kept ? CALL_MAY_KEEP : 0);
    if (largest > 1 && flow_is_counted(before, callee, largest))
        evidence.flags |= CALL_COUNTED;
    return evidence;
}
