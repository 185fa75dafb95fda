#include "unwind/expression.h"

#include "unwind/dwarf.h"

enum {
    STACK_MAX = 8,
    STEPS_MAX = 256
};

enum {
    OP_CONST1U = 0x08,
    OP_CONST1S,
    OP_CONST2U,
    OP_CONST2S,
    OP_CONST4U,
    OP_CONST4S,
    OP_CONST8U,
    OP_CONST8S,
    OP_CONSTU,
    OP_CONSTS,
    OP_DUP,
    OP_DROP,
    OP_OVER,
    OP_PICK,
    OP_SWAP,
    OP_AND = 0x1a,
    OP_MINUS = 0x1c,
    OP_MUL = 0x1e,
    OP_NEG,
    OP_NOT,
    OP_OR,
    OP_PLUS,
    OP_PLUS_UCONST,
    OP_SHL,
    OP_SHR,
    OP_SHRA,
    OP_XOR,
    OP_BRA,
    OP_EQ,
    OP_GE,
    OP_GT,
    OP_LE,
    OP_LT,
    OP_NE,
    OP_SKIP,
    OP_LIT0,
    OP_LIT31 = OP_LIT0 + 31,
    OP_BREG31 = OP_BREG0 + 31,
    OP_BREGX = 0x92,
    OP_NOP = 0x96,
};

struct evaluation {
    struct dwarf_input in;
    uintptr_t start;
    uintptr_t stack[STACK_MAX];
    size_t depth;
    bool failed;
};

static void push(struct evaluation *state, uintptr_t value)
{
    state->failed |= state->depth == STACK_MAX;
    if (!state->failed)
        state->stack[state->depth++] = value;
}

static uintptr_t peek(struct evaluation *state, size_t below)
{
    state->failed |= below >= state->depth;
    return state->failed ? 0 : state->stack[state->depth - 1 - below];
}

static uintptr_t pop(struct evaluation *state)
{
    uintptr_t top = peek(state, 0);
    state->depth -= !state->failed;
    return top;
}

static uintptr_t constant(struct evaluation *state, uint8_t op)
{
    /* The same formats as pointers have, in the order of the opcodes from OP_CONST2U. */
    static const uint8_t encodings[] = {0x02, 0x0a, 0x03, 0x0b, 0x04, 0x0c, 0x01, 0x09};
    if (op >= OP_CONST2U)
        return dwarf_pointer(&state->in, encodings[op - OP_CONST2U]);
    uintptr_t byte = dwarf_byte(&state->in);
    return op == OP_CONST1S && byte >= 0x80 ? byte - 0x100 : byte;
}

static void push_register(struct evaluation *state, const struct registers *registers,
                          uint64_t number)
{
    uintptr_t value = 0;
    if (number < REGISTER_COUNT)
        value = registers->value[number];
    else if (!arch_pseudo_register(number, &value))
        state->failed = true;
    push(state, value + dwarf_signed(&state->in));
}

static uintptr_t binary(struct evaluation *state, uint8_t op)
{
    uintptr_t b = pop(state), a = pop(state);
    switch (op) {
    case OP_AND:
        return a & b;
    case OP_OR:
        return a | b;
    case OP_XOR:
        return a ^ b;
    case OP_PLUS:
        return a + b;
    case OP_MINUS:
        return a - b;
    case OP_MUL:
        return a * b;
    case OP_SHL:
        return a << (b & 63);
    case OP_SHR:
        return a >> (b & 63);
    case OP_SHRA:
        return (intptr_t)a >> (b & 63);
    case OP_EQ:
        return a == b;
    case OP_NE:
        return a != b;
    case OP_GE:
        return (intptr_t)a >= (intptr_t)b;
    case OP_GT:
        return (intptr_t)a > (intptr_t)b;
    case OP_LE:
        return (intptr_t)a <= (intptr_t)b;
    case OP_LT:
        return (intptr_t)a < (intptr_t)b;
    default:
        state->failed = true;
        return 0;
    }
}

static void step(struct evaluation *state, const struct registers *registers,
                 struct stack_reader *reader)
{
    uint8_t op = dwarf_byte(&state->in);
    uintptr_t word = 0;
    switch (op) {
    case OP_LIT0 ... OP_LIT31:
        push(state, op - OP_LIT0);
        break;
    case OP_CONST1U ... OP_CONSTS:
        push(state, constant(state, op));
        break;
    case OP_BREG0 ... OP_BREG31:
        push_register(state, registers, op - OP_BREG0);
        break;
    case OP_BREGX:
        push_register(state, registers, dwarf_unsigned(&state->in));
        break;
    case OP_DEREF:
        word = pop(state);
        if (!word || !stack_read(reader, word, &word))
            state->failed = true;
        push(state, word);
        break;
    case OP_DUP:
    case OP_OVER:
    case OP_PICK:
        push(state, peek(state, op == OP_PICK ? dwarf_byte(&state->in) : op == OP_OVER));
        break;
    case OP_DROP:
        pop(state);
        break;
    case OP_SWAP: {
        uintptr_t top = pop(state), second = pop(state);
        push(state, top);
        push(state, second);
        break;
    }
    case OP_NEG:
    case OP_NOT:
        push(state, ~pop(state) + (op == OP_NEG));
        break;
    case OP_PLUS_UCONST:
        push(state, pop(state) + dwarf_unsigned(&state->in));
        break;
    case OP_SKIP:
    case OP_BRA: {
        int16_t distance = DWARF_FIXED(&state->in, int16_t);
        state->failed |= dwarf_overran(&state->in);
        if (op == OP_SKIP || pop(state))
            state->in.next += distance;
        state->failed |= state->in.next < state->start;
        break;
    }
    case OP_NOP:
        break;
    default:
        push(state, binary(state, op));
    }
}

bool expression_evaluate(const uint8_t *expression, const struct registers *registers,
                         struct stack_reader *reader, const uintptr_t *initial, uintptr_t *result)
{
    struct evaluation state = {.in = dwarf_checked_block(expression)};
    state.start = state.in.next;
    if (initial)
        push(&state, *initial);
    for (int steps = 0; !state.failed && state.in.next < state.in.end; steps++) {
        step(&state, registers, reader);
        state.failed |= steps == STEPS_MAX;
    }
    *result = pop(&state);
    return !state.failed && !dwarf_overran(&state.in);
}
