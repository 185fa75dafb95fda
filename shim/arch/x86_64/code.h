/* What the shim reads from machine code, where there is no unwind table. Each function gets a place
 * in a copy of the code, as struct code_window has it. */
#pragma once

#include <string.h>

#include "arch.h"

enum {
    /* A function pushes its frame pointer right below its return address, so the caller's stack
     * pointer follows from the frame pointer. */
    FRAME_RECORD_ENDS_FRAME = true
};

/* The length of `call *operand` without its prefixes, or 0 if this is another instruction. */
static inline size_t indirect_call_bytes(const uint8_t *code)
{
    unsigned mode = code[1] >> 6, operation = code[1] >> 3 & 7, base = code[1] & 7;
    if (code[0] != 0xff || operation != 2)
        return 0;
    bool indexed = mode != 3 && base == 4;
    bool absolute = mode == 0 && (indexed ? code[2] & 7 : base) == 5;
    return 2 + indexed + (mode == 2 || absolute ? 4 : mode == 1);
}

static inline bool code_follows_indirect_call(const uint8_t *code)
{
    for (size_t size = 2; size < CODE_BYTES_BEFORE; size++)
        if (indirect_call_bytes(code - size) == size)
            return true;
    return false;
}

/* `*distance` is from this place to the function that was called. */
static inline bool code_follows_direct_call(const uint8_t *code, intptr_t *distance)
{
    int32_t operand;
    memcpy(&operand, code - sizeof operand, sizeof operand);
    *distance = operand;
    return code[-5] == 0xe8;
}

/* Whether a function starts with `push %rbp`, and soon has `mov %rsp, %rbp`. */
static inline bool code_sets_frame_pointer(const uint8_t *code)
{
    code += memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0; /* endbr64 */
    return *code == 0x55 && memmem(code, CODE_BYTES_AFTER / 2, "\x48\x89\xe5", 3);
}

/* Recognizes code that only adds to the stack pointer, pops registers, and returns. */
static inline bool code_is_epilogue(const uint8_t *code, struct epilogue *epilogue)
{
    const uint8_t *end = code + CODE_BYTES_AFTER - 1;
    uint32_t bytes = 0;
    if (memcmp(code, "\x48\x83\xc4", 3) == 0 && code[3] <= INT8_MAX) {
        bytes = code[3];
        code += 4;
    } else if (memcmp(code, "\x48\x81\xc4", 3) == 0) {
        memcpy(&bytes, code + 3, sizeof bytes);
        code += 7;
    }
    *epilogue = (struct epilogue){.pc_word = bytes / sizeof(uintptr_t)};
    for (; code < end; code++, epilogue->pc_word++) {
        if (*code == 0x5d) {
            epilogue->restores_bp = true;
            epilogue->bp_word = epilogue->pc_word;
        }
        code += *code == 0x41 && (code[1] & 0xf8) == 0x58; /* the prefix for r8 to r15 */
        if ((*code & 0xf8) != 0x58)
            break;
    }
    epilogue->words = epilogue->pc_word + 1;
    return code < end && *code == 0xc3 && bytes % sizeof(uintptr_t) == 0;
}
