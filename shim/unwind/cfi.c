#include "unwind/cfi.h"

#include "unwind/dwarf.h"

/* Compilers remember one row at a time. */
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
    const uint8_t *next, *end;
    uintptr_t location;
    uint64_t code_factor;
    int64_t data_factor;
    uint8_t pointer_encoding;
    bool augmented;
    unsigned remembered_count;
    struct cfi_row initial, remembered[REMEMBERED_MAX];
};

static const uint8_t *find_fde(const uint8_t *header, uintptr_t address)
{
    if (!header || header[0] != 1 || header[3] != ENCODING_TABLE)
        return NULL;
    const uint8_t *cursor = header + 4;
    dwarf_pointer(&cursor, header[1]);
    size_t low = 0, high = dwarf_pointer(&cursor, header[2]);
    const struct {
        int32_t start, fde;
    } *table = (const void *)cursor;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if ((uintptr_t)header + table[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? header + table[low - 1].fde : NULL;
}

static bool read_augmentation(struct machine *machine, const char *letters)
{
    machine->augmented = *letters == 'z';
    if (!machine->augmented)
        return !*letters;
    size_t size = dwarf_unsigned(&machine->next);
    const uint8_t *data = machine->next;
    machine->next += size;
    while (*++letters) {
        if (*letters == 'R') {
            machine->pointer_encoding = *data++;
        } else if (*letters == 'P') {
            uint8_t encoding = *data++;
            dwarf_pointer(&data, encoding);
        } else if (*letters == 'L') {
            data++;
        } else if (*letters == 'S') {
            machine->cfi->signal_frame = true;
        }
    }
    return true;
}

static bool read_cie(struct machine *machine, const uint8_t *cie)
{
    uint32_t length = DWARF_FIXED(&cie, uint32_t);
    machine->end = cie + length;
    uint8_t version = cie[4];
    const char *letters = (const char *)cie + 5;
    machine->next = (const uint8_t *)letters + __builtin_strlen(letters) + 1;
    machine->code_factor = dwarf_unsigned(&machine->next);
    machine->data_factor = dwarf_signed(&machine->next);
    uint64_t return_column = version == 1 ? *machine->next++ : dwarf_unsigned(&machine->next);
    machine->cfi->return_column = return_column;
    return length != UINT32_MAX && return_column < REGISTER_COUNT &&
           read_augmentation(machine, letters);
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
    int32_t offset = (int32_t)(machine->next - machine->cfi->expressions);
    uint64_t size = dwarf_unsigned(&machine->next);
    machine->next += size;
    return offset;
}

static int64_t factored(struct machine *machine, bool is_signed)
{
    return machine->data_factor *
           (is_signed ? dwarf_signed(&machine->next) : (int64_t)dwarf_unsigned(&machine->next));
}

/* The instructions that start with a register's number. */
static bool run_register_rule(struct machine *machine, enum opcode opcode)
{
    uint64_t number = dwarf_unsigned(&machine->next);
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
        set_rule(machine, number, CFI_IN_REGISTER, (int64_t)dwarf_unsigned(&machine->next));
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
        row->cfa_register = dwarf_unsigned(&machine->next);
    if (opcode == CFA_DEF_CFA || opcode == CFA_DEF_CFA_OFFSET)
        row->cfa_operand = (int32_t)dwarf_unsigned(&machine->next);
    else if (opcode == CFA_DEF_CFA_SF || opcode == CFA_DEF_CFA_OFFSET_SF)
        row->cfa_operand = (int32_t)factored(machine, true);
    else if (opcode == CFA_DEF_CFA_EXPRESSION)
        row->cfa_operand = skip_expression(machine);
}

static bool run_instruction(struct machine *machine)
{
    uint8_t byte = *machine->next++, operand = byte & 0x3f;
    enum opcode opcode = byte < CFA_ADVANCE_LOC ? byte : byte - operand;
    switch (opcode) {
    case CFA_NOP:
    case CFA_NEGATE_RA_STATE_WITH_PC:
    case CFA_NEGATE_RA_STATE:
        return true;
    case CFA_SET_LOC:
        machine->location = dwarf_pointer(&machine->next, machine->pointer_encoding);
        return true;
    case CFA_ADVANCE_LOC:
        machine->location += machine->code_factor * operand;
        return true;
    case CFA_ADVANCE_LOC1:
        machine->location += machine->code_factor * *machine->next++;
        return true;
    case CFA_ADVANCE_LOC2:
        machine->location += machine->code_factor * DWARF_FIXED(&machine->next, uint16_t);
        return true;
    case CFA_ADVANCE_LOC4:
        machine->location += machine->code_factor * DWARF_FIXED(&machine->next, uint32_t);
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
    while (machine->next < machine->end && machine->location <= address)
        if (!run_instruction(machine))
            return false;
    return true;
}

bool cfi_find(const void *table, uintptr_t address, struct cfi *cfi)
{
    const uint8_t *fde = find_fde(table, address);
    if (!fde)
        return false;
    *cfi = (struct cfi){.expressions = fde};
    struct machine machine = {.cfi = cfi};
    uint32_t length = DWARF_FIXED(&fde, uint32_t);
    const uint8_t *body = fde;
    if (length == UINT32_MAX || !read_cie(&machine, body - DWARF_FIXED(&fde, uint32_t)))
        return false;

    uintptr_t start = dwarf_pointer(&fde, machine.pointer_encoding);
    uintptr_t size = dwarf_pointer(&fde, machine.pointer_encoding & ENCODING_FORMAT);
    if (address - start >= size || !run_until(&machine, address))
        return false;

    size_t augmentation_size = machine.augmented ? dwarf_unsigned(&fde) : 0;
    machine.initial = cfi->row;
    machine.location = start;
    machine.next = fde + augmentation_size;
    machine.end = body + length;
    return run_until(&machine, address);
}
