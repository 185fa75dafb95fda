#include "base/text.h"
#include "types/flow_state.h"

enum {
    /* How much of the code before a call is run, to learn its arguments and its destination. */
    LEAD_IN_BYTES = 64,
    LEAD_IN_BYTES_MAX = 1024,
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
        if (goes_on)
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
        reach_add(&reach, flow_target_at(before, destination, 0), 0);
    reach.is_returned &= !reach.is_returned_moved;
    if (reach.is_returned && before.function->must_return_result)
        reach_add(&reach, before.function->returned, 0);
    /* A callee that ends in a tail call has no frame of its own to tell this. */
    if (called && (called->must_return_result || reach.is_used || reach.count))
        reach_add(&reach, called->returned, 0);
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
    if (a->kind != TYPE_STRUCT || b->kind != TYPE_STRUCT || !is_of_library(a) || a->size > b->size)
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
            memmove(&reach->types[i], &reach->types[i + 1],
                    (--reach->count - i) * sizeof *reach->types);
    }
}

/* A wrapper that returns `void *` may see the memory as bytes, whatever it is for. */
static void drop_bytes(struct reach *reach)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < reach->count; i++)
        if (reach->types[i].type->kind != TYPE_SCALAR || reach->types[i].type->size != 1)
            reach->types[kept++] = reach->types[i];
    reach->count = kept;
}

static struct call_evidence evidence_of_text(struct result_flow *flow)
{
    return (struct call_evidence){CALL_OF_LIBRARY | CALL_COUNTED,
                                  {type_make_scalar(flow->reader, "char", 1)}};
}

struct call_evidence result_flow_follow(struct result_flow *flow, uint64_t address)
{
    const struct known_function *own =
        libc_function(symbol_file_function(flow->file, address).name);
    if (own && own->effect == EFFECT_ALLOCATES_TEXT)
        return evidence_of_text(flow);
    struct call_evidence evidence = {0};
    if (!flow->decoder)
        return evidence;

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
    if (reach.is_returned && !before.function->returned)
        drop_bytes(&reach);
    drop_types(&reach, 1, is_inside_of);
    drop_types(&reach, CALL_TYPES_MAX, is_start_of);
    /* Leaving out any other type could hide a conflict. */
    if (reach.count > CALL_TYPES_MAX || reach.overflows)
        return evidence;
    uint64_t largest = 0;
    for (unsigned i = 0; i < reach.count; i++) {
        evidence.types[i] = reach.types[i].type;
        raise_to(&largest, reach.types[i].type->size);
    }
    if (reach.is_returned)
        evidence.flags |= CALL_PASSES_ON;
    if (largest > 1 && flow_is_counted(before, callee, largest))
        evidence.flags |= CALL_COUNTED;
    return evidence;
}
