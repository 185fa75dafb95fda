#include "machine/machine.h"

#include "format/hash.h"

void machine_free(struct machine *machine)
{
    array_free(&machine->origins);
}

static struct value new_symbol(struct machine *machine, struct origin origin)
{
    size_t symbol = MAX(machine->origins.count, SYMBOL_FOLLOWED + 1);
    *array_at(&machine->origins, symbol) = origin;
    return (struct value){(uint32_t)symbol, 1, 0};
}

struct value machine_unknown(struct machine *machine)
{
    return new_symbol(machine, (struct origin){.kind = ORIGIN_UNKNOWN});
}

void machine_start(struct machine *machine, struct machine_state *state, uint64_t address)
{
    state->address = address;
    state->cell_count = 0;
    state->cfa = machine_unknown(machine);
    machine_clobber(machine, state, ~(register_set)0);
}

static struct value scaled(struct machine *machine, struct value value, int64_t factor)
{
    value.offset *= (uint64_t)factor;
    if (__builtin_mul_overflow(value.scale, factor, &value.scale))
        return machine_unknown(machine);
    value.symbol = value.scale ? value.symbol : SYMBOL_NONE;
    return value;
}

static struct value add(struct machine *machine, struct value a, struct value b)
{
    struct value sum = {a.symbol ?: b.symbol, 0, a.offset + b.offset};
    if (a.symbol && b.symbol && a.symbol != b.symbol) {
        a.offset = b.offset = 0;
        return value_plus(new_symbol(machine, (struct origin){ORIGIN_SUM, a, b}),
                          (int64_t)sum.offset);
    }
    if (__builtin_add_overflow(a.scale, b.scale, &sum.scale))
        return machine_unknown(machine);
    sum.symbol = sum.scale ? sum.symbol : SYMBOL_NONE;
    return sum;
}

struct value machine_multiply(struct machine *machine, struct value a, struct value b)
{
    if (!a.symbol || !b.symbol)
        return scaled(machine, a.symbol ? a : b, (int64_t)(a.symbol ? b : a).offset);
    return new_symbol(machine, (struct origin){ORIGIN_PRODUCT, a, b});
}

static struct value register_value(struct machine *machine, const struct machine_state *state,
                                   unsigned number)
{
    return number < REGISTER_COUNT   ? state->registers[number]
           : number == REGISTER_ZERO ? (struct value){.symbol = SYMBOL_NONE}
                                     : machine_unknown(machine);
}

struct value machine_sum(struct machine *machine, const struct machine_state *state,
                         struct operand operand)
{
    struct value base = value_plus(register_value(machine, state, operand.base), operand.offset);
    if (operand.index == REGISTER_ZERO)
        return base;
    struct value index = register_value(machine, state, operand.index);
    return add(machine, base, scaled(machine, index, operand.scale));
}

const struct value *machine_peek(const struct machine_state *state, struct value address)
{
    for (unsigned i = 0; i < state->cell_count; i++)
        if (value_equals(state->cells[i].address, address))
            return &state->cells[i].value;
    return NULL;
}

static void remove_cell(struct machine_state *state, unsigned index)
{
    state->cell_count--;
    memmove(&state->cells[index], &state->cells[index + 1],
            (state->cell_count - index) * sizeof *state->cells);
}

static void forget(struct machine_state *state, struct value address, unsigned size)
{
    for (unsigned i = state->cell_count; i--;) {
        struct value other = state->cells[i].address;
        if (values_are_related(other, address) &&
            other.offset + WORD_BYTES - 1 - address.offset < size + WORD_BYTES - 1)
            remove_cell(state, i);
    }
}

void machine_store(struct machine_state *state, struct value address, struct value value)
{
    forget(state, address, WORD_BYTES);
    if (state->cell_count == CELLS_MAX) {
        unsigned oldest = 0;
        while (oldest < CELLS_MAX && state->cells[oldest].value.symbol == SYMBOL_FOLLOWED)
            oldest++;
        remove_cell(state, MIN(oldest, CELLS_MAX - 1));
    }
    state->cells[state->cell_count++] = (struct cell){address, value};
}

/* Of part of a word, only a 32-bit constant is known: writing it clears the rest of a register. */
static struct value narrowed(struct machine *machine, struct value value, unsigned size)
{
    if (size == WORD_BYTES)
        return value;
    if (size == 4 && !value.symbol)
        return (struct value){.offset = (uint32_t)value.offset};
    return machine_unknown(machine);
}

struct value machine_read(struct machine *machine, struct machine_state *state,
                          struct operand operand)
{
    struct value sum = machine_sum(machine, state, operand);
    if (!operand.is_memory)
        return narrowed(machine, sum, operand.size);
    if (operand.size != WORD_BYTES)
        return machine_unknown(machine);
    const struct value *known = machine_peek(state, sum);
    if (known)
        return *known;
    struct value loaded = new_symbol(machine, (struct origin){ORIGIN_LOAD, .left = sum});
    machine_store(state, sum, loaded);
    return loaded;
}

struct value machine_move(struct machine *machine, struct machine_state *state,
                          const struct move *move)
{
    struct value value =
        move->multiplies
            ? machine_multiply(machine, register_value(machine, state, move->from.base),
                               register_value(machine, state, move->from.index))
            : machine_read(machine, state, move->from);
    value = narrowed(machine, value, move->to.size);
    if (move->to.is_memory && move->to.size == WORD_BYTES)
        machine_store(state, machine_sum(machine, state, move->to), value);
    else if (move->to.is_memory)
        forget(state, machine_sum(machine, state, move->to), move->to.size);
    else if (move->to.base < REGISTER_COUNT)
        state->registers[move->to.base] = value;
    return value;
}

void machine_clobber(struct machine *machine, struct machine_state *state, register_set registers)
{
    registers &= ((register_set)1 << REGISTER_COUNT) - 1;
    for (; registers; registers &= registers - 1)
        state->registers[__builtin_ctzll(registers)] = machine_unknown(machine);
}

register_set machine_holders(const struct machine_state *state)
{
    register_set holders = 0;
    for (unsigned i = 0; i < REGISTER_COUNT; i++)
        holders |= (register_set)value_is_followed(state->registers[i]) << i;
    return holders;
}

uint64_t machine_whereabouts(const struct machine_state *state)
{
    uint64_t hash = 0;
    for (unsigned i = 0; i < GENERAL_REGISTERS; i++)
        if (state->registers[i].symbol == SYMBOL_FOLLOWED)
            hash += hash_number(2 * i + 1 + !state->registers[i].offset);
    for (unsigned i = 0; i < state->cell_count; i++)
        if (state->cells[i].value.symbol == SYMBOL_FOLLOWED)
            hash += hash_number(~state->cells[i].address.offset);
    return hash;
}

bool machine_is_on_stack(const struct machine *machine, const struct machine_state *state,
                         struct value address)
{
    return values_are_related(address, state->registers[machine->convention->stack_pointer]) ||
           values_are_related(address, state->cfa);
}

void machine_call(struct machine *machine, struct machine_state *state)
{
    const struct calling_convention *convention = machine->convention;
    for (unsigned i = state->cell_count; i--;)
        if (!machine_is_on_stack(machine, state, state->cells[i].address))
            remove_cell(state, i);
    /* The callee may also change a variable whose address it is given. */
    for (unsigned i = 0; i < convention->argument_count; i++)
        forget(state, state->registers[convention->arguments[i]], WORD_BYTES);
    machine_clobber(machine, state, ~convention->preserved);
}

void machine_step(struct machine *machine, struct machine_state *state,
                  const struct instruction *instruction)
{
    if (instruction->control == CONTROL_CALL)
        machine_call(machine, state);
    else if (instruction->control == CONTROL_SELECT)
        machine_clobber(machine, state, register_bit(instruction->moves[0].to.base));
    else
        for (unsigned i = 0; i < instruction->move_count; i++)
            machine_move(machine, state, &instruction->moves[i]);
    machine_clobber(machine, state, instruction->clobbers);
    state->address = instruction->address + instruction->size;
}
