/* Reads a module's .eh_frame: how the frame of a given instruction leads to its caller's. It does
 * not lock or allocate, and keeps to a few hundred bytes of what may be a tiny signal stack. */
#pragma once

#include "base/sys.h"

enum cfi_how {
    CFI_SAME,
    CFI_UNDEFINED,
    CFI_AT_OFFSET, /* saved at the CFA plus the operand */
    CFI_IS_OFFSET,
    CFI_IN_REGISTER,
    CFI_AT_EXPRESSION, /* saved where an expression says */
    CFI_IS_EXPRESSION,
};

/* The CFA is the stack pointer before the call. An expression is named by its offset. */
struct cfi_row {
    int32_t operand[REGISTER_COUNT], cfa_operand;
    uint8_t how[REGISTER_COUNT], cfa_register;
    bool cfa_is_expression;
};

struct cfi {
    struct cfi_row row;
    uintptr_t function; /* where the code that the entry covers starts */
    const uint8_t *expressions;
    uint8_t return_column; /* the register whose rule gives the caller's pc */
    bool signal_frame;
};

/* False if the table, an .eh_frame_hdr or null, does not cover the address or is damaged. */
bool cfi_find(const void *table, uintptr_t address, struct cfi *cfi);
