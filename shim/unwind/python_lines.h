/* Finds the source line of an instruction, in a Python code object's table of lines. */
#pragma once

#include "unwind/python_memory.h"

/* How far one code object's table has been read. A long module runs its instructions in order, and
 * so needs its table read only once. A zeroed cursor is at the start. */
struct line_cursor {
    size_t position;   /* of the next entry, in the table */
    size_t start, end; /* of the last entry's instructions, in bytes */
    uint32_t line;     /* that the next entry is relative to */
    bool has_line;     /* whether the last entry has that line, or none */
};

/* 0 if the instruction at this offset has no line. */
uint32_t python_line(struct stack_reader *reader, uintptr_t code, size_t offset,
                     struct line_cursor *cursor);
