#include "unwind/cursor.h"

#include <dlfcn.h>

#include "base/host.h"
#include "unwind/expression.h"
#include "unwind/frame.h"

/* The most frames that the two searches below look through. */
enum {
    FRAMES_MAX = 32
};

static bool find_cfa(const struct cfi *cfi, const struct registers *registers,
                     struct stack_reader *reader, uintptr_t *cfa)
{
    const struct cfi_row *row = &cfi->row;
    if (row->cfa_is_expression)
        return expression_evaluate(cfi->expressions + row->cfa_operand, registers, reader, NULL,
                                   cfa);
    *cfa = registers->value[row->cfa_register % REGISTER_COUNT] + row->cfa_operand;
    return row->cfa_register < REGISTER_COUNT;
}

static bool recover(const struct cfi *cfi, unsigned number, const struct registers *registers,
                    uintptr_t cfa, struct stack_reader *reader, uintptr_t *value, uintptr_t *save)
{
    int32_t operand = cfi->row.operand[number];
    enum cfi_how how = cfi->row.how[number];
    *save = how == CFI_SAME ? SAVED_IN_PLACE : SAVED_ELSEWHERE;
    switch (how) {
    case CFI_SAME:
        *value = number == REGISTER_SP ? cfa : registers->value[number];
        return true;
    case CFI_AT_OFFSET:
        return stack_read(reader, *save = cfa + operand, value);
    case CFI_IS_OFFSET:
        *value = cfa + operand;
        return true;
    case CFI_IN_REGISTER:
        *value = operand < REGISTER_COUNT ? registers->value[operand] : 0;
        return true;
    case CFI_AT_EXPRESSION:
    case CFI_IS_EXPRESSION:
        return expression_evaluate(cfi->expressions + operand, registers, reader, &cfa, value) &&
               (how == CFI_IS_EXPRESSION || stack_read(reader, *save = *value, value));
    default:
        return false;
    }
}

enum cursor_step cursor_step_with_saves(struct cursor *cursor, struct stack_reader *reader,
                                        uintptr_t saves[REGISTER_COUNT])
{
    uintptr_t address = cursor_address(cursor), cfa;
    struct dl_find_object object;
    struct cfi cfi;
    bool in_module = _dl_find_object((void *)address, &object) == 0;
    if (!frame_describe(in_module ? object.dlfo_eh_frame : NULL, address, &cfi))
        return host_is_entry_point(address) ? CURSOR_OUTERMOST : CURSOR_LOST;
    enum cfi_how return_rule = cfi.row.how[cfi.return_column];
    if (return_rule == CFI_UNDEFINED)
        return CURSOR_OUTERMOST;
    /* A return address can still be in its register only if a signal interrupted the function. */
    if ((return_rule == CFI_SAME && !cursor->interrupted) ||
        !find_cfa(&cfi, &cursor->registers, reader, &cfa))
        return CURSOR_LOST;

    struct registers caller;
    for (unsigned number = 0; number < REGISTER_COUNT; number++) {
        uintptr_t save;
        if (!recover(&cfi, number, &cursor->registers, cfa, reader, &caller.value[number], &save))
            caller.value[number] = 0;
        if (saves)
            saves[number] = save;
    }
    caller.value[REGISTER_PC] = arch_code_address(caller.value[cfi.return_column]);

    /* Only a signal or the shim switches stacks. Elsewhere sp must rise, or junk could loop. */
    bool switches = cfi.signal_frame || span_has(host.shim, address);
    bool rises =
        caller.value[REGISTER_SP] + cursor->interrupted > cursor->registers.value[REGISTER_SP];
    if (!caller.value[REGISTER_PC] || !(rises || switches))
        return CURSOR_LOST;
    *cursor = (struct cursor){caller, .interrupted = cfi.signal_frame};
    return CURSOR_MOVED;
}

bool cursor_find_caller(struct span function, struct registers *caller)
{
    struct stack_reader reader = {0};
    struct cursor cursor = {0};
    arch_capture_registers(&cursor.registers);
    for (int i = 0; i < FRAMES_MAX; i++) {
        bool inside = span_has(function, cursor_address(&cursor));
        if (cursor_step(&cursor, &reader) != CURSOR_MOVED)
            break;
        if (inside) {
            *caller = cursor.registers;
            return true;
        }
    }
    return false;
}

bool cursor_serves_other_hook(void)
{
    struct stack_reader reader = {0};
    struct cursor cursor = {0};
    arch_capture_registers(&cursor.registers);
    bool left_shim = false;
    for (int i = 0; i < FRAMES_MAX && !cursor.interrupted; i++) {
        bool in_shim = span_has(host.shim, cursor_address(&cursor));
        if (in_shim && left_shim)
            return true;
        left_shim |= !in_shim;
        if (cursor_step(&cursor, &reader) != CURSOR_MOVED)
            break;
    }
    return false;
}
