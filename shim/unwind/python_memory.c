#include "unwind/python_memory.h"

enum {
    STRING_STATE = 16, /* from the end of the header */
    KIND_BIT = 2,
    /* In the state, from that bit on. */
    KIND_MASK = 7,
    IS_COMPACT = 8,
    IS_ASCII = 16,
    UTF8_BYTES_MAX = 4,
};

bool python_copy(struct stack_reader *reader, uintptr_t address, void *out, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        uintptr_t word;
        if (!stack_read(reader, (address + i) & -sizeof word, &word))
            return false;
        ((uint8_t *)out)[i] = word >> (address + i) % sizeof word * 8;
    }
    return true;
}

static char *put_character(char *out, uint32_t character)
{
    bool is_escaped_byte = character >= 0xdc80 && character <= 0xdcff;
    if (character < 0x80 || is_escaped_byte) {
        *out++ = (char)character;
        return out;
    }
    unsigned following = character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    *out++ = (char)(0xff80 >> following | character >> 6 * following);
    while (following--)
        *out++ = (char)(0x80 | (character >> 6 * following & 0x3f));
    return out;
}

size_t python_text(struct stack_reader *reader, uintptr_t string, char *out, size_t room)
{
    if (!python_is(reader, string, PYTHON_IS_STRING))
        return 0;
    uint32_t state = python_number(reader, string + python.head + STRING_STATE, sizeof state) >>
                     (python.is_free_threaded ? python.at.free_threaded_kind_bit : KIND_BIT);
    size_t width = state & KIND_MASK;
    if (width != 1 && width != 2 && width != 4)
        return 0;
    uintptr_t text = string + python.at.ascii_text;
    if (!(state & IS_COMPACT)) /* An instance of a subclass points at its text. */
        text = python_word(reader, text + python.at.wide_extra);
    else if (!(state & IS_ASCII))
        text += python.at.wide_extra;

    if (!text)
        return 0;

    char *end = out;
    size_t length = python_length(reader, string);
    for (size_t i = 0; i < length && end + UTF8_BYTES_MAX <= out + room; i++)
        end = put_character(end, python_number(reader, text + i * width, width));
    return end - out;
}
