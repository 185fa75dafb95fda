/* Evaluates the DWARF expressions of signal frames, realigned stacks and the PLT. */
#pragma once

#include "unwind/reader.h"

enum {
    OP_DEREF = 0x06,
    OP_BREG0 = 0x70,
};

/* `expression` is one that cfi_find gave. `initial`, unless null, is on the stack at the start. */
bool expression_evaluate(const uint8_t *expression, const struct registers *registers,
                         struct stack_reader *reader, const uintptr_t *initial, uintptr_t *result);
