/* A note is a type, some numbers and then some bytes. All but allocations and frees are notes. A
 * reader skips types that it does not know, ignores numbers that it does not expect and reads
 * missing ones as 0, so both can be added without a new format version. */
#pragma once

#include <stdbool.h>

#include "format/varint.h"

enum {
    NOTE_NUMBERS_MAX = 12,
    NOTE_HEAD_MAX = (3 + NOTE_NUMBERS_MAX) * VARINT_MAX,
    /* Readable bytes that a decoder needs after the end of its input. */
    DECODE_PADDING = 64,
};

struct note {
    uint64_t type;
    uint64_t numbers[NOTE_NUMBERS_MAX];
    const void *bytes;
    size_t size;
};

/* Writes the type, the numbers and the size. The caller appends the note's bytes. */
static inline uint8_t *note_put_head(uint8_t *out, const struct note *note)
{
    size_t count = NOTE_NUMBERS_MAX;
    while (count && !note->numbers[count - 1])
        count--;
    out = varint_put(varint_put(out, note->type), count);
    for (size_t i = 0; i < count; i++)
        out = varint_put(out, note->numbers[i]);
    return varint_put(out, note->size);
}

/* False if the note runs past `end`. */
static inline bool note_get(const uint8_t **cursor, const uint8_t *end, struct note *note)
{
    const uint8_t *in = *cursor;
    *note = (struct note){.type = varint_get(&in)};
    uint64_t count = varint_get(&in);
    for (uint64_t i = 0; i < count && in < end; i++) {
        uint64_t number = varint_get(&in);
        if (i < NOTE_NUMBERS_MAX)
            note->numbers[i] = number;
    }
    note->size = varint_get(&in);
    if (in > end || note->size > (size_t)(end - in))
        return false;
    note->bytes = in;
    *cursor = in + note->size;
    return true;
}
