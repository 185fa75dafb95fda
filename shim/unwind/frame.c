#include "unwind/frame.h"

bool frame_describe(const void *table, uintptr_t address, struct cfi *cfi)
{
    bool found = cfi_find(table, address, cfi);
    size_t offset = found && !cfi->signal_frame ? 0 : arch_signal_registers(address, sys_readable);
    if (!offset)
        return found;
    *cfi = (struct cfi){
        .row.cfa_register = REGISTER_SP, .return_column = REGISTER_PC, .signal_frame = true};
    for (unsigned number = 0; number < REGISTER_COUNT; number++) {
        cfi->row.how[number] = CFI_AT_OFFSET;
        cfi->row.operand[number] = (int32_t)(offset + number * sizeof(uintptr_t));
    }
    return true;
}
