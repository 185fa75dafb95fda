/* Decodes the numbers in .eh_frame. A table may be damaged without the program noticing, unless it
 * throws, so nothing here reads past the end of its input. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    ENCODING_FORMAT = 0x0f,
    ENCODING_BASE = 0x70,
    ENCODING_PC_RELATIVE = 0x10,
    ENCODING_TABLE = 0x3b, /* signed 32 bits from the start of .eh_frame_hdr */
    ENCODING_OMITTED = 0xff,
};

/* A read that would pass the end gives 0, and so does every read after it. */
struct dwarf_input {
    uintptr_t next, end;
};

#define DWARF_OVERRUN ((struct dwarf_input){.next = 1})

static inline bool dwarf_overran(const struct dwarf_input *in)
{
    return in->next > in->end;
}

/* Steps over `size` bytes, and returns them. */
static inline struct dwarf_input dwarf_take(struct dwarf_input *in, uint64_t size)
{
    if (dwarf_overran(in) || size > in->end - in->next)
        return *in = DWARF_OVERRUN;
    in->next += size;
    return (struct dwarf_input){in->next - size, in->next};
}

#define DWARF_FIXED(in, type) \
    ({ \
        type value_ = 0; \
        struct dwarf_input bytes_ = dwarf_take(in, sizeof value_); \
        if (!dwarf_overran(&bytes_)) \
            __builtin_memcpy(&value_, (const void *)bytes_.next, sizeof value_); \
        value_; \
    })

static inline uint8_t dwarf_byte(struct dwarf_input *in)
{
    return DWARF_FIXED(in, uint8_t);
}

static inline uint64_t dwarf_leb(struct dwarf_input *in, unsigned *bits)
{
    uint64_t value = 0;
    uint8_t byte;
    *bits = 0;
    do {
        byte = dwarf_byte(in);
        value |= (uint64_t)(byte & 0x7f) << (*bits & 63);
        *bits += 7;
    } while (byte & 0x80 && *bits < 64);
    return value;
}

static inline uint64_t dwarf_unsigned(struct dwarf_input *in)
{
    unsigned bits;
    return dwarf_leb(in, &bits);
}

static inline int64_t dwarf_signed(struct dwarf_input *in)
{
    unsigned bits;
    uint64_t value = dwarf_leb(in, &bits);
    return bits < 64 ? (int64_t)(value << (64 - bits)) >> (64 - bits) : (int64_t)value;
}

/* Reads a length, and returns that many bytes. */
static inline struct dwarf_input dwarf_block(struct dwarf_input *in)
{
    return dwarf_take(in, dwarf_unsigned(in));
}

/* The same for a block that was read before, so that its length is known to be valid. */
static inline struct dwarf_input dwarf_checked_block(const uint8_t *start)
{
    return dwarf_block(&(struct dwarf_input){(uintptr_t)start, UINTPTR_MAX});
}

static inline uintptr_t dwarf_pointer(struct dwarf_input *in, uint8_t encoding)
{
    if (encoding == ENCODING_OMITTED)
        return 0;
    uintptr_t base = (encoding & ENCODING_BASE) == ENCODING_PC_RELATIVE ? in->next : 0;
    switch (encoding & ENCODING_FORMAT) {
    case 0x01:
        return base + dwarf_unsigned(in);
    case 0x02:
        return base + DWARF_FIXED(in, uint16_t);
    case 0x03:
        return base + DWARF_FIXED(in, uint32_t);
    case 0x09:
        return base + dwarf_signed(in);
    case 0x0a:
        return base + DWARF_FIXED(in, int16_t);
    case 0x0b:
        return base + DWARF_FIXED(in, int32_t);
    default:
        return base + DWARF_FIXED(in, uint64_t);
    }
}
