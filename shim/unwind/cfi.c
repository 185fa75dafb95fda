#include "unwind/cfi.h"

#include <dlfcn.h>

#include "unwind/dwarf.h"

/* The depth of DW_CFA_remember_state. Compilers use only one level. */
enum {
    REMEMBERED_MAX = 3
};

enum opcode {
    CFA_NOP,
    CFA_SET_LOC,
    CFA_ADVANCE_LOC1,
    CFA_ADVANCE_LOC2,
    CFA_ADVANCE_LOC4,
    CFA_OFFSET_EXTENDED,
    CFA_RESTORE_EXTENDED,
    CFA_UNDEFINED,
    CFA_SAME_VALUE,
    CFA_REGISTER,
    CFA_REMEMBER_STATE,
    CFA_RESTORE_STATE,
    CFA_DEF_CFA,
    CFA_DEF_CFA_REGISTER,
    CFA_DEF_CFA_OFFSET,
    CFA_DEF_CFA_EXPRESSION,
    CFA_EXPRESSION,
    CFA_OFFSET_EXTENDED_SF,
    CFA_DEF_CFA_SF,
    CFA_DEF_CFA_OFFSET_SF,
    CFA_VAL_OFFSET,
    CFA_VAL_OFFSET_SF,
    CFA_VAL_EXPRESSION,
    /* On aarch64 these say that the return address is signed, or no longer is. */
    CFA_NEGATE_RA_STATE_WITH_PC = 0x2c,
    CFA_NEGATE_RA_STATE,
    CFA_GNU_ARGS_SIZE,
    /* These three keep an operand in their low six bits. */
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
};

struct machine {
    struct cfi *cfi;
    struct dwarf_input in;
    uintptr_t location;
    uint64_t code_factor;
    int64_t data_factor;
    uint8_t pointer_encoding;
    bool augmented;
    unsigned remembered_count;
    struct cfi_row initial, remembered[REMEMBERED_MAX];
};

/* The bounds of the module that contains the table, or of its segment if the module has gaps. */
static NOINLINE struct span bounds_of(const void *table)
{
    struct dl_find_object module;
    if (!table || _dl_find_object((void *)table, &module) != 0)
        return (struct span){0};
    return (struct span){(uintptr_t)module.dlfo_map_start, (uintptr_t)module.dlfo_map_end};
}

static struct dwarf_input input_at(struct span bounds, uintptr_t start)
{
    return start && span_has(bounds, start) ? (struct dwarf_input){start, bounds.end}
                                            : DWARF_OVERRUN;
}

/* What follows the length of a CIE or an FDE. */
static struct dwarf_input entry_at(struct span bounds, uintptr_t start)
{
    struct dwarf_input in = input_at(bounds, start);
    uint32_t length = DWARF_FIXED(&in, uint32_t);
    return length == UINT32_MAX ? DWARF_OVERRUN : dwarf_take(&in, length);
}

/* Returns the address of the FDE that may cover `address`, or 0. */
static uintptr_t find_fde(struct span bounds, uintptr_t header, uintptr_t address)
{
    struct dwarf_input in = input_at(bounds, header);
    uint8_t version = dwarf_byte(&in), section_encoding = dwarf_byte(&in);
    uint8_t count_encoding = dwarf_byte(&in);
    if (version != 1 || dwarf_byte(&in) != ENCODING_TABLE)
        return 0;
    dwarf_pointer(&in, section_encoding);
    size_t low = 0, high = (uint32_t)dwarf_pointer(&in, count_encoding);
    const struct __attribute__((packed)) {
        int32_t start, fde;
    } *table = (const void *)dwarf_take(&in, high * sizeof *table).next;
    if (dwarf_overran(&in))
        return 0;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (header + table[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? header + table[low - 1].fde : 0;
}

static bool read_augmentation(struct machine *machine, struct dwarf_input letters)
{
    uint8_t letter = dwarf_byte(&letters);
    machine->augmented = letter == 'z';
    if (!machine->augmented)
        return !letter;
    struct dwarf_input data = dwarf_block(&machine->in);
    while ((letter = dwarf_byte(&letters))) {
        if (letter == 'R') {
            machine->pointer_encoding = dwarf_byte(&data);
        } else if (letter == 'P') {
            dwarf_pointer(&data, dwarf_byte(&data));
        } else if (letter == 'L') {
            dwarf_byte(&data);
        } else if (letter == 'S') {
            machine->cfi->signal_frame = true;
        }
    }
    return !dwarf_overran(&data);
}

static bool read_cie(struct machine *machine)
{
    struct dwarf_input *in = &machine->in;
    dwarf_take(in, sizeof(uint32_t));
    uint8_t version = dwarf_byte(in);
    struct dwarf_input letters = *in;
    while (dwarf_byte(in)) {
    }
    machine->code_factor = dwarf_unsigned(in);
    machine->data_factor = dwarf_signed(in);
    uint64_t return_column = version == 1 ? dwarf_byte(in) : dwarf_unsigned(in);
    machine->cfi->return_column = return_column;
    return return_column < REGISTER_COUNT && read_augmentation(machine, letters);
}

static void set_rule(struct machine *machine, uint64_t number, enum cfi_how how, int64_t operand)
{
    if (number < REGISTER_COUNT) {
        machine->cfi->row.how[number] = how;
        machine->cfi->row.operand[number] = (int32_t)operand;
    }
}

static void restore_rule(struct machine *machine, uint64_t number)
{
    if (number < REGISTER_COUNT)
        set_rule(machine, number, machine->initial.how[number], machine->initial.operand[number]);
}

static int32_t skip_expression(struct machine *machine)
{
    intptr_t offset = (intptr_t)(machine->in.next - (uintptr_t)machine->cfi->expressions);
    dwarf_block(&machine->in);
    if (offset != (int32_t)offset)
        machine->in = DWARF_OVERRUN;
    return (int32_t)offset;
}

static int64_t factored(struct machine *machine, bool is_signed)
{
    uint64_t number =
        is_signed ? (uint64_t)dwarf_signed(&machine->in) : dwarf_unsigned(&machine->in);
    return (int64_t)(number * machine->data_factor);
}

/* Returns REGISTER_COUNT for a register that the unwinder does not track. */
static uint8_t register_number(struct machine *machine)
{
    uint64_t number = dwarf_unsigned(&machine->in);
    return number < REGISTER_COUNT ? number : REGISTER_COUNT;
}

/* The instructions that start with a register's number. */
static bool run_register_rule(struct machine *machine, enum opcode opcode)
{
    uint64_t number = dwarf_unsigned(&machine->in);
    switch (opcode) {
    case CFA_OFFSET_EXTENDED:
    case CFA_OFFSET_EXTENDED_SF:
        set_rule(machine, number, CFI_AT_OFFSET, factored(machine, opcode != CFA_OFFSET_EXTENDED));
        return true;
    case CFA_VAL_OFFSET:
    case CFA_VAL_OFFSET_SF:
        set_rule(machine, number, CFI_IS_OFFSET, factored(machine, opcode != CFA_VAL_OFFSET));
        return true;
    case CFA_EXPRESSION:
    case CFA_VAL_EXPRESSION:
        set_rule(machine, number, opcode == CFA_EXPRESSION ? CFI_AT_EXPRESSION : CFI_IS_EXPRESSION,
                 skip_expression(machine));
        return true;
    case CFA_UNDEFINED:
    case CFA_SAME_VALUE:
        set_rule(machine, number, opcode == CFA_UNDEFINED ? CFI_UNDEFINED : CFI_SAME, 0);
        return true;
    case CFA_REGISTER:
        set_rule(machine, number, CFI_IN_REGISTER, register_number(machine));
        return true;
    case CFA_RESTORE_EXTENDED:
        restore_rule(machine, number);
        return true;
    default:
        return opcode == CFA_GNU_ARGS_SIZE;
    }
}

static void run_cfa_rule(struct machine *machine, enum opcode opcode)
{
    struct cfi_row *row = &machine->cfi->row;
    row->cfa_is_expression = opcode == CFA_DEF_CFA_EXPRESSION;
    if (opcode == CFA_DEF_CFA || opcode == CFA_DEF_CFA_SF || opcode == CFA_DEF_CFA_REGISTER)
        row->cfa_register = register_number(machine);
    if (opcode == CFA_DEF_CFA || opcode == CFA_DEF_CFA_OFFSET)
        row->cfa_operand = (int32_t)dwarf_unsigned(&machine->in);
    else if (opcode == CFA_DEF_CFA_SF || opcode == CFA_DEF_CFA_OFFSET_SF)
        row->cfa_operand = (int32_t)factored(machine, true);
    else if (opcode == CFA_DEF_CFA_EXPRESSION)
        row->cfa_operand = skip_expression(machine);
}

static bool run_instruction(struct machine *machine)
{
    uint8_t byte = dwarf_byte(&machine->in), operand = byte & 0x3f;
    enum opcode opcode = byte < CFA_ADVANCE_LOC ? byte : byte - operand;
    switch (opcode) {
    case CFA_NOP:
    case CFA_NEGATE_RA_STATE_WITH_PC:
    case CFA_NEGATE_RA_STATE:
        return true;
    case CFA_SET_LOC:
        machine->location = dwarf_pointer(&machine->in, machine->pointer_encoding);
        return true;
    case CFA_ADVANCE_LOC:
        machine->location += machine->code_factor * operand;
        return true;
    case CFA_ADVANCE_LOC1:
        machine->location += machine->code_factor * dwarf_byte(&machine->in);
        return true;
    case CFA_ADVANCE_LOC2:
        machine->location += machine->code_factor * DWARF_FIXED(&machine->in, uint16_t);
        return true;
    case CFA_ADVANCE_LOC4:
        machine->location += machine->code_factor * DWARF_FIXED(&machine->in, uint32_t);
        return true;
    case CFA_OFFSET:
        set_rule(machine, operand, CFI_AT_OFFSET, factored(machine, false));
        return true;
    case CFA_RESTORE:
        restore_rule(machine, operand);
        return true;
    case CFA_REMEMBER_STATE:
        if (machine->remembered_count == REMEMBERED_MAX)
            return false;
        machine->remembered[machine->remembered_count++] = machine->cfi->row;
        return true;
    case CFA_RESTORE_STATE:
        if (!machine->remembered_count)
            return false;
        machine->cfi->row = machine->remembered[--machine->remembered_count];
        return true;
    case CFA_DEF_CFA:
    case CFA_DEF_CFA_SF:
    case CFA_DEF_CFA_REGISTER:
    case CFA_DEF_CFA_OFFSET:
    case CFA_DEF_CFA_OFFSET_SF:
    case CFA_DEF_CFA_EXPRESSION:
        run_cfa_rule(machine, opcode);
        return true;
    default:
        return run_register_rule(machine, opcode);
    }
}

static bool run_until(struct machine *machine, uintptr_t address)
{
    while (machine->in.next < machine->in.end && machine->location <= address)
        if (!run_instruction(machine))
            return false;
    return !dwarf_overran(&machine->in);
}

bool cfi_find(const void *table, uintptr_t address, struct cfi *cfi)
{
    struct span bounds = bounds_of(table);
    struct dwarf_input fde = entry_at(bounds, find_fde(bounds, (uintptr_t)table, address));
    uintptr_t body = fde.next;
    *cfi = (struct cfi){.expressions = (const uint8_t *)body};
    struct machine machine = {cfi, .in = entry_at(bounds, body - DWARF_FIXED(&fde, uint32_t))};
    if (dwarf_overran(&fde) || !read_cie(&machine))
        return false;

    uintptr_t start = dwarf_pointer(&fde, machine.pointer_encoding);
    uintptr_t size = dwarf_pointer(&fde, machine.pointer_encoding & ENCODING_FORMAT);
    if (address - start >= size || !run_until(&machine, address))
        return false;

    if (machine.augmented)
        dwarf_block(&fde);
    machine.initial = cfi->row;
    machine.location = cfi->function = start;
    machine.in = fde;
    return run_until(&machine, address);
}
