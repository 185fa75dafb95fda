/* Reads DWARF's little-endian numbers from bytes that may be damaged. Past the end, every number
 * reads as 0. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cursor {
    const uint8_t *at, *end;
};

static inline size_t cursor_left(const struct cursor *cursor)
{
    return (size_t)(cursor->end - cursor->at);
}

/* Steps over `size` bytes, or all that is left, and returns a cursor over them. */
static inline struct cursor cursor_take(struct cursor *cursor, uint64_t size)
{
    const uint8_t *start = cursor->at;
    cursor->at = size < cursor_left(cursor) ? start + size : cursor->end;
    return (struct cursor){start, cursor->at};
}

static inline uint64_t cursor_fixed(struct cursor *cursor, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size && i < sizeof value && cursor->at < cursor->end; i++)
        value |= (uint64_t)*cursor->at++ << 8 * i;
    return value;
}

static inline uint64_t cursor_leb128(struct cursor *cursor, bool is_signed)
{
    uint64_t value = 0, byte;
    unsigned shift = 0;
    do {
        byte = cursor_fixed(cursor, 1);
        value |= (byte & 0x7f) << shift;
        shift += 7;
    } while (byte & 0x80 && shift < 64);
    if (is_signed && byte & 0x40 && shift < 64)
        value |= UINT64_MAX << shift;
    return value;
}

/* Takes a unit that opens with its length, which also tells how wide its offsets are. */
static inline struct cursor cursor_unit(struct cursor *cursor, size_t *offset_size)
{
    uint64_t length = cursor_fixed(cursor, 4);
    *offset_size = length == UINT32_MAX ? 8 : 4;
    return cursor_take(cursor, length == UINT32_MAX ? cursor_fixed(cursor, 8) : length);
}
