/* Numbers of one to nine bytes. The first byte's trailing zeros count the bytes that follow, so
 * neither direction has a loop or a branch that depends on a typical value.
 *
 * Both directions touch VARINT_MAX bytes whatever the number's length: leave that much room. */
#pragma once

#include <stddef.h>
#include <stdint.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the format is little-endian");

enum {
    VARINT_MAX = 9
};

static inline uint8_t *varint_put(uint8_t *out, uint64_t value)
{
    if (__builtin_expect(value >> 56 != 0, 0)) {
        *out = 0;
        __builtin_memcpy(out + 1, &value, sizeof value);
        return out + VARINT_MAX;
    }
    unsigned extra = (63 - __builtin_clzll(value | 1)) * 37 >> 8; /* the top bit's index / 7 */
    uint64_t word = (value << 1 | 1) << extra;
    __builtin_memcpy(out, &word, sizeof word);
    return out + extra + 1;
}

/* The same, but faster for a number that usually fits in two bytes: some processors are slow at
 * finding the highest set bit. */
static inline uint8_t *varint_put_short(uint8_t *out, uint64_t value)
{
    if (__builtin_expect(value >> 14 != 0, 0))
        return varint_put(out, value);
    unsigned extra = value > 0x7f;
    uint16_t word = (value << 1 | 1) << extra;
    __builtin_memcpy(out, &word, sizeof word);
    return out + extra + 1;
}

static inline uint64_t varint_get(const uint8_t **cursor)
{
    const uint8_t *in = *cursor;
    uint64_t word;
    if (__builtin_expect(*in == 0, 0)) {
        __builtin_memcpy(&word, in + 1, sizeof word);
        *cursor = in + VARINT_MAX;
        return word;
    }
    __builtin_memcpy(&word, in, sizeof word);
    unsigned size = __builtin_ctzll(word) + 1, unused = 64 - 8 * size;
    *cursor = in + size;
    return word << unused >> (unused + size);
}

/* Maps 0, -1, 1, -2 to 0, 1, 2, 3, so that a small negative number is a short varint too. */
static inline uint64_t zigzag(int64_t value)
{
    return (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
}

static inline int64_t unzigzag(uint64_t value)
{
    return (int64_t)(value >> 1 ^ -(value & 1));
}
