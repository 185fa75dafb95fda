/* Writes and reads the varints and NUL-terminated texts in the bytes of a trace's entry. */
#pragma once

#include "base/names.h"
#include "base/short_name.h"
#include "format/record.h"

/* Template instances can have names of any length, but an entry must fit in a zstd frame. */
enum {
    ENTRY_TEXT_BYTES_MAX = 4000
};

typedef ARRAY(uint8_t) entry_buffer;

static inline void entry_add_number(entry_buffer *buffer, uint64_t number)
{
    uint8_t bytes[VARINT_MAX];
    array_append(buffer, bytes, varint_put(bytes, number) - bytes);
}

static inline void entry_add_note(entry_buffer *buffer, const struct note *note)
{
    uint8_t head[NOTE_HEAD_MAX];
    array_append(buffer, head, note_put_head(head, note) - head);
    array_append(buffer, note->bytes, note->size);
}

/* Null is written as the empty text. A name that is too long is shortened before it is cut, since a
 * method's own name comes last. */
static inline void entry_add_text(entry_buffer *buffer, const char *text)
{
    bool is_long = text && strnlen(text, ENTRY_TEXT_BYTES_MAX + 1) > ENTRY_TEXT_BYTES_MAX;
    AUTO_FREE char *shorter = is_long ? short_type_name(text) : NULL;
    AUTO_FREE char *fitted = is_long ? fit_names(shorter, ENTRY_TEXT_BYTES_MAX / 2) : NULL;
    text = fitted ?: text;
    array_append(buffer, text, text ? strnlen(text, ENTRY_TEXT_BYTES_MAX) : 0);
    array_push(buffer, 0);
}

/* What is left to read. It may be damaged, and has no padding. */
struct entry_bytes {
    const uint8_t *at, *end;
};

static inline struct entry_bytes entry_bytes_of(const struct note *entry)
{
    const uint8_t *start = entry->bytes ?: "";
    return (struct entry_bytes){start, start + entry->size};
}

static inline uint64_t entry_take_number(struct entry_bytes *bytes)
{
    uint8_t padded[VARINT_MAX] = {0};
    const uint8_t *after = memcpy(padded, bytes->at, MIN(bytes->end - bytes->at, VARINT_MAX));
    uint64_t number = varint_get(&after);
    bytes->at += MIN(after - padded, bytes->end - bytes->at);
    return number;
}

/* The next record of a dictionary's slice, which is padded. False if it is no note. */
static inline bool entry_take_note(struct entry_bytes *bytes, struct note *note)
{
    struct record record;
    return bytes->at < bytes->end &&
           record_get(&bytes->at, bytes->end, &(struct record_state){0}, &record, note) &&
           record.kind == RECORD_NOTE;
}

/* Returns the text's size. */
static inline size_t entry_skip_text(struct entry_bytes *bytes)
{
    size_t left = bytes->end - bytes->at, size = strnlen((const char *)bytes->at, left);
    bytes->at += MIN(size + 1, left);
    return size;
}

/* The pool's copy, or null for the empty text. */
static inline const char *entry_take_text(struct entry_bytes *bytes, struct names *names)
{
    const uint8_t *text = bytes->at;
    size_t size = entry_skip_text(bytes);
    return size ? names_from(names, text, size) : NULL;
}
