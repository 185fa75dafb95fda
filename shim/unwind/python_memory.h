/* Reads the interpreter's objects without faulting, whatever the addresses are. What cannot be read
 * is 0. With a null reader, a word is read at once, for an address that is known to be good. */
#pragma once

#include "unwind/python.h"
#include "unwind/reader.h"

static ALWAYS_INLINE uintptr_t python_word(struct stack_reader *reader, uintptr_t address)
{
    uintptr_t word;
    if (!reader)
        return *(const volatile uintptr_t *)address;
    return stack_read(reader, address, &word) ? word : 0;
}

/* An aligned number of 1, 2 or 4 bytes. */
static ALWAYS_INLINE uint32_t python_number(struct stack_reader *reader, uintptr_t address,
                                            size_t size)
{
    uintptr_t word = python_word(reader, address & -sizeof word);
    return (word >> address % sizeof word * 8) & ((UINT64_C(1) << size * 8) - 1);
}

/* From 3.14 on, a frame's references have a tag in their low bits. */
static ALWAYS_INLINE uintptr_t python_reference(struct stack_reader *reader, uintptr_t address)
{
    return python_word(reader, address) & -sizeof(uintptr_t);
}

static inline uintptr_t python_type_of(struct stack_reader *reader, uintptr_t object)
{
    return object ? python_word(reader, object + python.head - sizeof object) : 0;
}

static inline uintptr_t python_type_member(struct stack_reader *reader, uintptr_t type,
                                           enum python_type_member member)
{
    return type ? python_word(reader, type + python.head + member) : 0;
}

/* Of tp_flags. */
enum python_flag {
    PYTHON_INLINE_VALUES = 1 << 2,
    PYTHON_MANAGED_WEAKREF = 1 << 3,
    PYTHON_MANAGED_DICT = 1 << 4,
    PYTHON_HAS_GC = 1 << 14,
    PYTHON_IS_TUPLE = 1 << 26,
    PYTHON_IS_BYTES = 1 << 27,
    PYTHON_IS_STRING = 1 << 28,
    PYTHON_IS_DICT = 1 << 29,
};

static inline bool python_is(struct stack_reader *reader, uintptr_t object, enum python_flag flag)
{
    return python_type_member(reader, python_type_of(reader, object), TYPE_FLAGS) & flag;
}

/* Of a string, bytes or a tuple. */
static inline size_t python_length(struct stack_reader *reader, uintptr_t object)
{
    return python_word(reader, object + python.head);
}

bool python_copy(struct stack_reader *reader, uintptr_t address, void *out, size_t size);

/* Writes as much of a str as fits in `room`, as UTF-8, and returns the size. It is 0 for anything
 * else. The bytes that a file's name has as lone surrogates come back as they were. */
size_t python_text(struct stack_reader *reader, uintptr_t string, char *out, size_t room);
