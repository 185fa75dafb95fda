#include <elf.h>
#include <string.h>

#include "base/text.h"
#include "machine/translation.h"

enum {
    FRAME_POINTER = 29,
    LINK_REGISTER,
    STACK_POINTER
};

static struct operand sized(unsigned number, unsigned size)
{
    struct operand operand = operand_register(number);
    operand.size = size;
    return operand;
}

static struct operand register_of(unsigned name)
{
    if (name >= ARM64_REG_X0 && name <= ARM64_REG_X28)
        return operand_register(name - ARM64_REG_X0);
    if (name >= ARM64_REG_W0 && name <= ARM64_REG_W30)
        return sized(name - ARM64_REG_W0, 4);
    if (name >= ARM64_REG_Q0 && name <= ARM64_REG_Q31)
        return sized(REGISTER_UNKNOWN, 16);
    if (name >= ARM64_REG_S0 && name <= ARM64_REG_S31)
        return sized(REGISTER_UNKNOWN, 4);
    switch (name) {
    case ARM64_REG_X29:
        return operand_register(FRAME_POINTER);
    case ARM64_REG_X30:
        return operand_register(LINK_REGISTER);
    case ARM64_REG_SP:
        return operand_register(STACK_POINTER);
    case ARM64_REG_INVALID:
    case ARM64_REG_XZR:
        return operand_constant(0);
    case ARM64_REG_WZR:
        return sized(REGISTER_ZERO, 4);
    default:
        return operand_register(REGISTER_UNKNOWN);
    }
}

/* What a shift multiplies by, or 0 if it does something else. */
static int32_t factor_of(const cs_arm64_op *op)
{
    if (op->shift.type == ARM64_SFT_INVALID)
        return 1;
    return op->shift.type == ARM64_SFT_LSL && op->shift.value < 31 ? 1 << op->shift.value : 0;
}

/* A register's number as a term of a sum. Half of one is some other number than the whole. */
static unsigned term_of(unsigned name)
{
    struct operand operand = register_of(name);
    return operand.size == WORD_BYTES ? operand.base : REGISTER_UNKNOWN;
}

static struct operand operand_of(const cs_insn *source, unsigned index)
{
    const cs_arm64 *detail = &source->detail->arm64;
    const cs_arm64_op *op = index < detail->op_count ? &detail->operands[index] : NULL;
    if (!op || !factor_of(op))
        return operand_register(REGISTER_UNKNOWN);
    if (op->type == ARM64_OP_IMM)
        return operand_constant((int64_t)((uint64_t)op->imm * (uint64_t)factor_of(op)));
    if (op->type == ARM64_OP_REG)
        return register_of(op->reg);
    if (op->type != ARM64_OP_MEM)
        return operand_register(REGISTER_UNKNOWN);
    return (struct operand){op->mem.disp,           factor_of(op), term_of(op->mem.base),
                            term_of(op->mem.index), true,          WORD_BYTES};
}

/* The operand at `left` plus or minus the one after it, which may be shifted or extended. */
static struct operand sum_of(const cs_insn *source, unsigned left, int sign)
{
    const cs_arm64_op *op = &source->detail->arm64.operands[left + 1];
    struct operand sum = operand_of(source, left), right = operand_of(source, left + 1);
    sum.offset = (int64_t)((uint64_t)right.offset * (uint64_t)sign);
    sum.index = right.size == WORD_BYTES ? right.base : REGISTER_UNKNOWN;
    sum.scale = sign * (factor_of(op) ?: 1);
    return sum;
}

static struct operand multiple_of(unsigned number, int64_t shift)
{
    if ((uint64_t)shift >= 31)
        return operand_register(REGISTER_UNKNOWN);
    return (struct operand){0, 1 << shift, REGISTER_ZERO, number, false, WORD_BYTES};
}

static void add_multiplication(const cs_insn *source, struct instruction *instruction)
{
    const cs_arm64 *detail = &source->detail->arm64;
    struct operand sum = detail->op_count > 3 ? operand_of(source, 3) : operand_constant(0);
    sum.index = REGISTER_SCRATCH;
    sum.scale = 1;
    add_product(instruction, operand_register(REGISTER_SCRATCH), operand_of(source, 1).base,
                operand_of(source, 2).base);
    add_move(instruction, operand_of(source, 0), sum);
}

static bool translate_arithmetic(const cs_insn *source, struct instruction *instruction)
{
    struct operand first = operand_of(source, 0), second = operand_of(source, 1);
    /* The forms that set the flags are rare for pointers, and named differently by each version. */
    if (source->detail->arm64.update_flags && source->id != ARM64_INS_CMP)
        return false;
    switch (source->id) {
    case ARM64_INS_MOV:
    case ARM64_INS_MOVZ:
    case ARM64_INS_ADR:
    case ARM64_INS_ADRP:
        add_move(instruction, first, second);
        return true;
    case ARM64_INS_ADD:
    case ARM64_INS_SUB:
        add_move(instruction, first, sum_of(source, 1, source->id == ARM64_INS_ADD ? 1 : -1));
        return true;
    case ARM64_INS_CMP:
        instruction->reads |= register_bit(first.base);
        add_move(instruction, operand_register(REGISTER_FLAGS), sum_of(source, 0, -1));
        return true;
    case ARM64_INS_LSL:
        if (operand_of(source, 2).base != REGISTER_ZERO)
            return false;
        add_move(instruction, first, multiple_of(second.base, operand_of(source, 2).offset));
        return true;
    case ARM64_INS_SBFIZ:
    case ARM64_INS_UBFIZ:
        add_move(instruction, first, multiple_of(REGISTER_UNKNOWN, operand_of(source, 2).offset));
        return true;
    case ARM64_INS_MUL:
    case ARM64_INS_SMULL:
    case ARM64_INS_UMULL:
    case ARM64_INS_MADD:
    case ARM64_INS_SMADDL:
    case ARM64_INS_UMADDL:
        add_multiplication(source, instruction);
        return true;
    default:
        return false;
    }
}

static bool is_plain_transfer(unsigned id)
{
    return id == ARM64_INS_LDR || id == ARM64_INS_LDUR || id == ARM64_INS_LDP ||
           id == ARM64_INS_LDAR || id == ARM64_INS_STR || id == ARM64_INS_STUR ||
           id == ARM64_INS_STP || id == ARM64_INS_STLR;
}

/* The registers come before the memory operand, which is at `count`. */
static void add_transfers(const cs_insn *source, struct instruction *instruction, unsigned count)
{
    struct operand memory = operand_of(source, count);
    bool stores = starts_with(source->mnemonic, "st");
    /* A pair's first load may overwrite the register that the second needs. */
    bool reverses = !stores && operand_of(source, 0).base == memory.base;
    for (unsigned i = 0; i < count; i++) {
        unsigned which = reverses ? count - 1 - i : i;
        struct operand held = operand_of(source, which), place = operand_memory(memory, held.size);
        place.offset += (int64_t)which * held.size;
        if (stores)
            instruction->reads |= register_bit(held.base);
        add_move(instruction, stores ? place : held, stores ? held : place);
    }
}

static bool translate_memory(const cs_insn *source, struct instruction *instruction)
{
    const cs_arm64 *detail = &source->detail->arm64;
    unsigned at = 0;
    while (at < detail->op_count && detail->operands[at].type != ARM64_OP_MEM)
        at++;
    if (at == detail->op_count)
        return false;
    struct operand memory = operand_of(source, at);
    instruction->reads = register_bit(memory.base) | register_bit(memory.index);
    if (is_plain_transfer(source->id)) {
        add_transfers(source, instruction, at);
    } else {
        bool only_stores =
            starts_with(source->mnemonic, "str") || starts_with(source->mnemonic, "stur");
        for (unsigned i = 0; i < at && !only_stores; i++)
            add_overwrite(instruction, operand_of(source, i));
        /* Its width is not known, but touching any byte of a word makes all of it unknown. */
        if (!starts_with(source->mnemonic, "ld"))
            add_overwrite(instruction, operand_memory(memory, 1));
    }
    /* What is added afterwards is an operand of its own. */
    if (at + 1 < detail->op_count) {
        struct operand step = operand_of(source, at + 1);
        add_move(instruction, operand_register(memory.base),
                 (struct operand){step.offset, 1, memory.base, step.base, false, WORD_BYTES});
    } else if (detail->writeback) {
        add_move(instruction, operand_register(memory.base),
                 operand_sum(memory.base, memory.offset));
    }
    return true;
}

static bool translate_control(const cs_insn *source, struct instruction *instruction)
{
    const cs_arm64 *detail = &source->detail->arm64;
    struct operand first = operand_of(source, 0);
    instruction->target = operand_of(source, detail->op_count - 1U);
    instruction->condition = detail->cc == ARM64_CC_EQ   ? IF_ZERO
                             : detail->cc == ARM64_CC_NE ? IF_NOT_ZERO
                                                         : IF_OTHER;
    switch (source->id) {
    case ARM64_INS_CBZ:
    case ARM64_INS_CBNZ:
        instruction->condition = source->id == ARM64_INS_CBZ ? IF_ZERO : IF_NOT_ZERO;
        instruction->tested = first.size == WORD_BYTES ? first.base : REGISTER_UNKNOWN;
        instruction->reads = register_bit(first.base);
        instruction->control = CONTROL_BRANCH;
        return true;
    case ARM64_INS_TBZ:
    case ARM64_INS_TBNZ:
        instruction->control = CONTROL_BRANCH;
        return true;
    case ARM64_INS_B:
    case ARM64_INS_BR:
        instruction->control = strchr(source->mnemonic, '.') ? CONTROL_BRANCH : CONTROL_JUMP;
        return true;
    case ARM64_INS_BL:
    case ARM64_INS_BLR:
        instruction->control = CONTROL_CALL;
        return true;
    case ARM64_INS_RET:
        instruction->control = CONTROL_RETURN;
        return true;
    case ARM64_INS_BRK:
    case ARM64_INS_HLT:
        instruction->control = CONTROL_TRAP;
        return true;
    case ARM64_INS_CSEL:
        instruction->control = CONTROL_SELECT;
        add_move(instruction, first, operand_of(source, 1));
        add_move(instruction, first, operand_of(source, 2));
        return true;
    default:
        return false;
    }
}

static void translate_unknown(const cs_insn *source, struct instruction *instruction)
{
    unsigned id = source->id;
    bool only_compares = id == ARM64_INS_CMN || id == ARM64_INS_TST || id == ARM64_INS_CCMP ||
                         id == ARM64_INS_CCMN || starts_with(source->mnemonic, "fcmp");
    if (!only_compares)
        add_overwrite(instruction, operand_of(source, 0));
    if (only_compares || source->detail->arm64.update_flags)
        add_overwrite(instruction, operand_register(REGISTER_FLAGS));
    if (id == ARM64_INS_SVC)
        add_overwrite(instruction, operand_register(0));
}

static void translate(const cs_insn *source, struct instruction *instruction)
{
    for (unsigned i = 1; i < source->detail->arm64.op_count; i++)
        instruction->reads |= register_bit(operand_of(source, i).base);
    if (!translate_control(source, instruction) && !translate_memory(source, instruction) &&
        !translate_arithmetic(source, instruction))
        translate_unknown(source, instruction);
}

const struct processor processor_aarch64 = {
    .elf_machine = EM_AARCH64,
    .architecture = CS_ARCH_ARM64,
    .mode = CS_MODE_LITTLE_ENDIAN,
    .convention.stack_pointer = STACK_POINTER,
    .convention.frame_pointer = FRAME_POINTER,
    .convention.result = 0,
    .convention.argument_count = 8,
    .convention.arguments = {0, 1, 2, 3, 4, 5, 6, 7},
    .convention.preserved = 0x7ffU << 19 | 1U << STACK_POINTER, /* x19 to x29 */
    .convention.instruction_bytes = 4,
    .translate = translate,
};
