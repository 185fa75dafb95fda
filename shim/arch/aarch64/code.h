/* What the shim reads from machine code, where there is no unwind table. Each function gets a place
 * in a copy of the code, as struct code_window has it. */
#pragma once

#include <string.h>

#include "arch.h"

enum {
    /* A function may save its frame pointer and return address anywhere in its frame, so the
     * caller's stack pointer does not follow from the frame pointer. */
    FRAME_RECORD_ENDS_FRAME = false
};

static inline uint32_t instruction_at(const uint8_t *code, ptrdiff_t index)
{
    uint32_t instruction;
    memcpy(&instruction, code + index * (ptrdiff_t)sizeof instruction, sizeof instruction);
    return instruction;
}

/* `blr`, with or without pointer authentication. */
static inline bool code_follows_indirect_call(const uint8_t *code)
{
    return (instruction_at(code, -1) & 0xfefff000) == 0xd63f0000;
}

/* `*distance` is from this place to the function that was called. */
static inline bool code_follows_direct_call(const uint8_t *code, intptr_t *distance)
{
    uint32_t instruction = instruction_at(code, -1);
    *distance = ((int32_t)(instruction << 6) >> 4) - (intptr_t)sizeof instruction;
    return instruction >> 26 == 0x25;
}

/* Whether a function has `add x29, sp, #n` before its first jump. */
static inline bool code_sets_frame_pointer(const uint8_t *code)
{
    for (int i = 0; i < CODE_BYTES_AFTER / 4; i++) {
        uint32_t instruction = instruction_at(code, i);
        if ((instruction & 0xffc003ff) == 0x910003fd)
            return true;
        if (instruction >> 26 == 0x05 || instruction >> 25 == 0x6b)
            break;
    }
    return false;
}

/* Recognizes `ldp x29, x30, [sp], #n` and `ret`, perhaps with the authentication of x30 between. */
static inline bool code_is_epilogue(const uint8_t *code, struct epilogue *epilogue)
{
    uint32_t load = instruction_at(code, 0);
    bool authenticates = (instruction_at(code, 1) & ~0x40) == 0xd50323bf;
    *epilogue = (struct epilogue){.words = load >> 15 & 0x3f, .pc_word = 1, .restores_bp = true};
    return (load & 0xffe07fff) == 0xa8c07bfd && epilogue->words &&
           instruction_at(code, 1 + authenticates) == 0xd65f03c0;
}
