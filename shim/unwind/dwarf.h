/* The encodings of numbers in .eh_frame. Its contents are trusted, as the C++ runtime trusts them.
 */
#pragma once

#include <stdint.h>

enum {
    ENCODING_FORMAT = 0x0f,
    ENCODING_BASE = 0x70,
    ENCODING_PC_RELATIVE = 0x10,
    ENCODING_TABLE = 0x3b, /* signed 32 bits from the start of .eh_frame_hdr */
    ENCODING_OMITTED = 0xff,
};

#define DWARF_FIXED(cursor, type) \
    ({ \
        type value_; \
        __builtin_memcpy(&value_, *(cursor), sizeof value_); \
        *(cursor) += sizeof value_; \
        value_; \
    })

static inline uint64_t dwarf_leb(const uint8_t **cursor, unsigned *bits)
{
    uint64_t value = 0;
    uint8_t byte;
    *bits = 0;
    do {
        byte = *(*cursor)++;
        value |= (uint64_t)(byte & 0x7f) << (*bits & 63);
        *bits += 7;
    } while (byte & 0x80);
    return value;
}

static inline uint64_t dwarf_unsigned(const uint8_t **cursor)
{
    unsigned bits;
    return dwarf_leb(cursor, &bits);
}

static inline int64_t dwarf_signed(const uint8_t **cursor)
{
    unsigned bits;
    uint64_t value = dwarf_leb(cursor, &bits);
    return bits < 64 ? (int64_t)(value << (64 - bits)) >> (64 - bits) : (int64_t)value;
}

static inline uintptr_t dwarf_pointer(const uint8_t **cursor, uint8_t encoding)
{
    if (encoding == ENCODING_OMITTED)
        return 0;
    uintptr_t base = (encoding & ENCODING_BASE) == ENCODING_PC_RELATIVE ? (uintptr_t)*cursor : 0;
    switch (encoding & ENCODING_FORMAT) {
    case 0x01:
        return base + dwarf_unsigned(cursor);
    case 0x02:
        return base + DWARF_FIXED(cursor, uint16_t);
    case 0x03:
        return base + DWARF_FIXED(cursor, uint32_t);
    case 0x09:
        return base + dwarf_signed(cursor);
    case 0x0a:
        return base + DWARF_FIXED(cursor, int16_t);
    case 0x0b:
        return base + DWARF_FIXED(cursor, int32_t);
    default:
        return base + DWARF_FIXED(cursor, uint64_t);
    }
}
