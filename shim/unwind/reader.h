/* Reads words of a stack that may be full of junk, without faulting. A page is probed with a
 * system call the first time that it is read, and remembered. */
#pragma once

#include "base/sys.h"

struct stack_reader {
    uintptr_t last_bytes[32]; /* the last byte of each page known to be readable; 0 is unused */
};

static ALWAYS_INLINE bool stack_read(struct stack_reader *reader, uintptr_t address,
                                     uintptr_t *word)
{
    uintptr_t *known = &reader->last_bytes[address / PAGE_BYTES_MIN % COUNT_OF(reader->last_bytes)];
    /* A misaligned address matches no entry. */
    uintptr_t last_byte = (address ^ (sizeof *word - 1)) | (PAGE_BYTES_MIN - sizeof *word);
    if (unlikely(*known != last_byte)) {
        if (address % sizeof *word || !sys_readable(address))
            return false;
        *known = last_byte;
    }
    *word = *(const uintptr_t *)address;
    return true;
}
