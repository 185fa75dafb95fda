/* Tells a function that only hands a block on from one that may cut it up, as an arena does.
 * For that it has to store the pointer, compute with it, or show it to another function. */
#include "types/flow_state.h"

static bool is_in_block(const struct machine_state *state, unsigned number)
{
    return number < GENERAL_REGISTERS && state->registers[number].symbol == SYMBOL_FOLLOWED;
}

static bool uses_block(const struct machine_state *state, struct operand operand)
{
    return is_in_block(state, operand.base) || is_in_block(state, operand.index);
}

static bool is_on_stack(struct moment moment, struct operand operand)
{
    struct machine *machine = &moment.flow->machine;
    return machine_is_on_stack(machine, moment.state, machine_sum(machine, moment.state, operand));
}

static bool move_may_cut_up(struct moment moment, const struct move *move)
{
    struct operand to = move->to, from = move->from;
    if (to.is_memory && uses_block(moment.state, to))
        return true;
    if (!uses_block(moment.state, from) || (!to.is_memory && to.base == REGISTER_FLAGS))
        return false;
    if (from.is_memory || from.offset || from.index != REGISTER_ZERO)
        return true;
    return to.is_memory ? !is_on_stack(moment, to) : to.base >= REGISTER_COUNT;
}

bool flow_may_cut_up(struct moment moment, const struct instruction *instruction)
{
    bool found = false;
    for (unsigned i = 0; i < instruction->move_count; i++)
        found |= move_may_cut_up(moment, &instruction->moves[i]);
    /* Of an instruction that has no simple form, only its operands are known. */
    if (!instruction->move_count && instruction->control == CONTROL_NEXT)
        for (unsigned i = 0; i < GENERAL_REGISTERS; i++)
            found |= instruction->reads & register_bit(i) && is_in_block(moment.state, i);
    return found;
}

bool flow_callee_may_cut_up(struct moment moment, const struct callee *callee)
{
    const struct calling_convention *convention = moment.flow->machine.convention;
    for (unsigned i = 0; i < convention->argument_count && !(callee && callee->known); i++) {
        struct value argument = moment.state->registers[convention->arguments[i]];
        const struct value *referred = machine_peek(moment.state, argument);
        if (argument.symbol == SYMBOL_FOLLOWED || (referred && value_is_followed(*referred)))
            return true;
    }
    return false;
}
