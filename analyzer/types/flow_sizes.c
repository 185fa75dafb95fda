/* Tells an array from a header with something after it, by how its size was computed. */
#include <dwarf.h>

#include "types/flow_state.h"

enum {
    WRAPPERS_MAX = 3,
    WRAPPER_INSTRUCTIONS_MAX = 48,
};

enum answer {
    ANSWER_UNKNOWN,
    ANSWER_NO,
    ANSWER_YES
};

/* A vector that grows asks for twice its count. */
static bool is_multiple(struct value size, uint64_t element_size)
{
    return size.symbol && !size.offset &&
           ((uint64_t)size.scale == element_size || (uint64_t)size.scale == 2 * element_size);
}

static struct value argument_of(const struct result_flow *flow, const struct machine_state *state,
                                unsigned number)
{
    return number ? state->registers[flow->machine.convention->arguments[number - 1]]
                  : (struct value){.offset = 1};
}

static bool asks_for_elements(struct result_flow *flow, const struct machine_state *state,
                              const struct known_function *allocator, uint64_t element_size)
{
    struct value size = argument_of(flow, state, allocator->size_argument);
    struct value count = argument_of(flow, state, allocator->count_argument);
    if (value_is_constant(size, element_size) || value_is_constant(count, element_size))
        return allocator->count_argument;
    size = machine_multiply(&flow->machine, size, count);
    if (allocator->effect == EFFECT_ALLOCATES_ARRAY && !size.symbol)
        return true;
    return is_multiple(size, element_size);
}

/* Of `size ? size : 1`, takes the size. */
static void select_variable(struct machine *machine, struct machine_state *state,
                            const struct instruction *selection)
{
    bool first_is_constant = !machine_read(machine, state, selection->moves[0].from).symbol;
    bool second_is_constant = !machine_read(machine, state, selection->moves[1].from).symbol;
    if (first_is_constant == second_is_constant) {
        machine_step(machine, state, selection);
        return;
    }
    machine_move(machine, state, &selection->moves[first_is_constant]);
    state->address += selection->size;
}

/* Runs a wrapper, taking no branch, as far as the allocator that it calls. */
static enum answer ask_callee(struct result_flow *flow, struct machine_state state,
                              const struct callee *callee, uint64_t element_size, int depth)
{
    if (callee && callee->known && callee->known->size_argument)
        return asks_for_elements(flow, &state, callee->known, element_size) ? ANSWER_YES
                                                                            : ANSWER_NO;
    if (!callee || callee->known || !callee->address || depth == WRAPPERS_MAX)
        return ANSWER_UNKNOWN;
    const struct calling_convention *convention = flow->machine.convention;
    struct value *stack = &state.registers[convention->stack_pointer];
    *stack = value_plus(*stack, -convention->call_pushes);
    state.address = callee->address;

    struct instruction instruction;
    for (int i = 0; i < WRAPPER_INSTRUCTIONS_MAX; i++) {
        if (!decoder_read(flow->decoder, state.address, &instruction) ||
            instruction.control == CONTROL_RETURN || instruction.control == CONTROL_TRAP)
            break;
        if (instruction.control == CONTROL_CALL || instruction.control == CONTROL_JUMP) {
            callee = flow_called(flow, &state, &instruction);
            return ask_callee(flow, state, callee, element_size, depth + 1);
        }
        if (instruction.control == CONTROL_SELECT)
            select_variable(&flow->machine, &state, &instruction);
        else
            machine_step(&flow->machine, &state, &instruction);
    }
    return ANSWER_UNKNOWN;
}

/* Other registers may hold any leftover, so this is 1 if DWARF does not say. */
static unsigned parameter_count(struct result_flow *flow, const struct callee *callee)
{
    const struct function *function =
        callee && callee->address ? flow_function(flow, callee->address) : NULL;
    if (!function || !function->variables)
        return 1;
    Dwarf_Die die = function->die;
    unsigned count = 0;
    DWARF_CHILDREN_EACH (child, &die)
        count += dwarf_tag(&child) == DW_TAG_formal_parameter;
    return MIN(count, flow->machine.convention->argument_count);
}

bool flow_is_counted(struct moment call, struct callee *callee, uint64_t element_size)
{
    struct result_flow *flow = call.flow;
    unsigned first_multiple = 0;
    bool has_element_size = false;
    for (unsigned i = flow->machine.convention->argument_count; i; i--) {
        struct value argument = argument_of(flow, call.state, i);
        has_element_size |= value_is_constant(argument, element_size);
        first_multiple = is_multiple(argument, element_size) ? i : first_multiple;
    }
    if (!has_element_size && !first_multiple && !(callee && callee->known))
        return false;
    enum answer answer = ask_callee(flow, *call.state, callee, element_size, 0);
    /* An allocator behind a pointer, say, is still given a multiple of what it returns. */
    return answer == ANSWER_UNKNOWN
               ? first_multiple && first_multiple <= parameter_count(flow, callee)
               : answer == ANSWER_YES;
}
