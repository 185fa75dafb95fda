#include <elf.h>

#include "base/memory.h"
#include "machine/translation.h"

/* clang-format off */
enum { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15 };

#define WITH_HIGH_BYTE(r, number) \
    [X86_REG_R##r##X] = (number) + 1, [X86_REG_E##r##X] = (number) + 1, \
    [X86_REG_##r##X] = (number) + 1, [X86_REG_##r##L] = (number) + 1, [X86_REG_##r##H] = (number) + 1
#define NAMED(r) \
    [X86_REG_R##r] = R##r + 1, [X86_REG_E##r] = R##r + 1, [X86_REG_##r] = R##r + 1, \
    [X86_REG_##r##L] = R##r + 1
#define NUMBERED(r) \
    [X86_REG_##r] = (r) + 1, [X86_REG_##r##D] = (r) + 1, [X86_REG_##r##W] = (r) + 1, \
    [X86_REG_##r##B] = (r) + 1

/* Our number plus one, for each part of a register. */
static const uint8_t numbers[X86_REG_ENDING] = {
    WITH_HIGH_BYTE(A, RAX), WITH_HIGH_BYTE(B, RBX), WITH_HIGH_BYTE(C, RCX), WITH_HIGH_BYTE(D, RDX),
    NAMED(SI), NAMED(DI), NAMED(BP), NAMED(SP),
    NUMBERED(R8), NUMBERED(R9), NUMBERED(R10), NUMBERED(R11),
    NUMBERED(R12), NUMBERED(R13), NUMBERED(R14), NUMBERED(R15),
    [X86_REG_EFLAGS] = REGISTER_FLAGS + 1, [X86_REG_INVALID] = REGISTER_ZERO + 1,
};
/* clang-format on */

static unsigned number_of(unsigned name)
{
    return name < COUNT_OF(numbers) && numbers[name] ? numbers[name] - 1U : REGISTER_UNKNOWN;
}

static struct operand operand_of(const cs_insn *source, unsigned index)
{
    if (index >= source->detail->x86.op_count)
        return operand_register(REGISTER_UNKNOWN);
    const cs_x86_op *op = &source->detail->x86.operands[index];
    if (op->type == X86_OP_IMM)
        return operand_constant(op->imm);
    struct operand operand = operand_register(REGISTER_UNKNOWN);
    operand.size = op->size;
    if (op->type == X86_OP_REG)
        operand.base = number_of(op->reg);
    if (op->type != X86_OP_MEM)
        return operand;
    if (op->mem.base == X86_REG_RIP)
        operand = operand_constant((int64_t)(source->address + source->size + op->mem.disp));
    else if (op->mem.segment != X86_REG_FS && op->mem.segment != X86_REG_GS)
        operand = (struct operand){op->mem.disp, op->mem.scale, .base = number_of(op->mem.base),
                                   .index = number_of(op->mem.index)};
    return operand_memory(operand, op->size);
}

/* The operand as a register or a constant, so that it can be a term of a sum. */
static struct operand as_term(struct instruction *instruction, struct operand operand)
{
    if (!operand.is_memory)
        return operand;
    add_move(instruction, operand_register(REGISTER_SCRATCH), operand);
    return operand_register(REGISTER_SCRATCH);
}

static void add_sum(struct instruction *instruction, struct operand to, struct operand left,
                    struct operand right, int sign)
{
    struct operand sum = as_term(instruction, left);
    right = as_term(instruction, right);
    sum.index = right.base;
    sum.scale = sign;
    sum.offset = (int64_t)((uint64_t)right.offset * (uint64_t)sign);
    add_move(instruction, to, sum);
}

static void add_multiple(struct instruction *instruction, struct operand to, struct operand from,
                         int32_t factor)
{
    struct operand multiple = operand_constant(0);
    multiple.index = as_term(instruction, from).base;
    multiple.scale = factor;
    add_move(instruction, to, multiple);
}

static void add_pop(struct instruction *instruction, struct operand to)
{
    add_move(instruction, to, operand_memory(operand_register(RSP), WORD_BYTES));
    add_move(instruction, operand_register(RSP), operand_sum(RSP, WORD_BYTES));
}

static bool translate_move(const cs_insn *source, struct instruction *instruction)
{
    struct operand first = operand_of(source, 0), second = operand_of(source, 1);
    struct operand scratch = operand_register(REGISTER_SCRATCH);
    switch (source->id) {
    case X86_INS_LEA:
        second.is_memory = false;
        second.size = WORD_BYTES;
        add_move(instruction, first, second);
        return true;
    case X86_INS_MOV:
    case X86_INS_MOVABS:
        add_move(instruction, first, second);
        return true;
    case X86_INS_XCHG:
        add_move(instruction, scratch, second);
        add_move(instruction, second, first);
        add_move(instruction, first, scratch);
        return true;
    case X86_INS_CMPXCHG:
        add_move(instruction, first, second);
        instruction->clobbers = register_bit(RAX) | register_bit(REGISTER_FLAGS);
        return true;
    case X86_INS_PUSH:
        add_move(instruction, operand_memory(operand_sum(RSP, -WORD_BYTES), WORD_BYTES), first);
        add_move(instruction, operand_register(RSP), operand_sum(RSP, -WORD_BYTES));
        return true;
    case X86_INS_LEAVE:
        add_move(instruction, operand_register(RSP), operand_register(RBP));
        add_pop(instruction, operand_register(RBP));
        return true;
    case X86_INS_POP:
        add_pop(instruction, first);
        return true;
    default:
        return source->id == X86_INS_NOP;
    }
}

static bool translate_comparison(const cs_insn *source, struct instruction *instruction)
{
    struct operand first = operand_of(source, 0), second = operand_of(source, 1);
    struct operand flags = operand_register(REGISTER_FLAGS);
    if (source->id != X86_INS_CMP && source->id != X86_INS_TEST)
        return false;
    instruction->reads |= register_bit(first.base);
    if (first.size == WORD_BYTES && source->id == X86_INS_CMP)
        add_sum(instruction, flags, first, second, -1);
    else if (!first.is_memory && first.base == second.base)
        add_move(instruction, flags, first);
    else
        add_overwrite(instruction, flags);
    return true;
}

static bool translate_arithmetic(const cs_insn *source, struct instruction *instruction)
{
    struct operand first = operand_of(source, 0), second = operand_of(source, 1);
    unsigned count = source->detail->x86.op_count;
    if (source->id == X86_INS_XOR && !first.is_memory && !second.is_memory &&
        first.base == second.base && first.size > 1) {
        instruction->reads = 0;
        add_move(instruction, first, operand_constant(0));
        add_overwrite(instruction, operand_register(REGISTER_FLAGS));
        return true;
    }
    if (first.size != WORD_BYTES)
        return false;
    if (source->id == X86_INS_ADD || source->id == X86_INS_SUB) {
        add_sum(instruction, first, first, second, source->id == X86_INS_ADD ? 1 : -1);
    } else if (source->id == X86_INS_INC || source->id == X86_INS_DEC) {
        add_sum(instruction, first, first, operand_constant(1), source->id == X86_INS_INC ? 1 : -1);
    } else if ((source->id == X86_INS_SHL || source->id == X86_INS_SAL) &&
               second.base == REGISTER_ZERO && (uint64_t)second.offset < 31) {
        add_multiple(instruction, first, first, 1 << second.offset);
    } else if (source->id == X86_INS_IMUL && count == 3) {
        add_multiple(instruction, first, second, (int32_t)operand_of(source, 2).offset);
    } else if (source->id == X86_INS_IMUL && count == 2) {
        add_product(instruction, first, first.base, as_term(instruction, second).base);
    } else if (source->id == X86_INS_MUL) {
        add_product(instruction, operand_register(RAX), RAX, as_term(instruction, first).base);
        add_overwrite(instruction, operand_register(RDX));
    } else {
        return false;
    }
    add_overwrite(instruction, operand_register(REGISTER_FLAGS));
    return true;
}

static bool translate_control(const cs_insn *source, struct instruction *instruction)
{
    unsigned id = source->id;
    instruction->target = operand_of(source, 0);
    instruction->condition = id == X86_INS_JE || id == X86_INS_CMOVE     ? IF_ZERO
                             : id == X86_INS_JNE || id == X86_INS_CMOVNE ? IF_NOT_ZERO
                                                                         : IF_OTHER;
    if (id == X86_INS_CALL) {
        instruction->control = CONTROL_CALL;
    } else if (id == X86_INS_JMP) {
        instruction->control = CONTROL_JUMP;
    } else if (id == X86_INS_RET) {
        instruction->control = CONTROL_RETURN;
    } else if (id == X86_INS_UD2 || id == X86_INS_HLT || id == X86_INS_INT3) {
        instruction->control = CONTROL_TRAP;
    } else if (is_in_group(source, X86_GRP_JUMP)) {
        instruction->control = CONTROL_BRANCH;
    } else if (is_in_group(source, X86_GRP_CMOV)) {
        instruction->control = CONTROL_SELECT;
        add_move(instruction, operand_of(source, 0), operand_of(source, 1));
        add_move(instruction, operand_of(source, 0), operand_of(source, 0));
    }
    return instruction->control != CONTROL_NEXT;
}

static void translate_unknown(const cs_insn *source, struct instruction *instruction)
{
    const cs_detail *detail = source->detail;
    for (unsigned i = 0; i < detail->x86.op_count; i++)
        if (i == 0 || detail->x86.operands[i].access & CS_AC_WRITE)
            add_overwrite(instruction, operand_of(source, i));
    for (unsigned i = 0; i < detail->regs_write_count; i++)
        instruction->clobbers |= register_bit(number_of(detail->regs_write[i]));
    if (source->id == X86_INS_SYSCALL)
        instruction->clobbers |= register_bit(RAX) | register_bit(RCX) | register_bit(R11);
}

static void translate(const cs_insn *source, struct instruction *instruction)
{
    for (unsigned i = 0; i < source->detail->x86.op_count && source->id != X86_INS_NOP; i++) {
        struct operand operand = operand_of(source, i);
        if (i > 0 || operand.is_memory)
            instruction->reads |= register_bit(operand.base) | register_bit(operand.index);
    }
    if (!translate_move(source, instruction) && !translate_comparison(source, instruction) &&
        !translate_arithmetic(source, instruction) && !translate_control(source, instruction))
        translate_unknown(source, instruction);
}

const struct processor processor_x86_64 = {
    .elf_machine = EM_X86_64,
    .architecture = CS_ARCH_X86,
    .mode = CS_MODE_64,
    .convention.stack_pointer = RSP,
    .convention.frame_pointer = RBP,
    .convention.result = RAX,
    .convention.argument_count = 6,
    .convention.arguments = {RDI, RSI, RDX, RCX, R8, R9},
    .convention.preserved = 1 << RBX | 1 << RBP | 1 << RSP | 0xf << R12,
    .convention.call_pushes = WORD_BYTES,
    .translate = translate,
};
