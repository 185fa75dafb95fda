/* Writes arrays of structs as tables, a column at a time, and reads them back. A layout lists the
 * members that are stored. Like values then lie together, which compresses well, and a later
 * version can add a column. docs/trace-format.md has the encoding. */
#pragma once

#include <stddef.h>

#include "base/entry_bytes.h"

enum column_kind {
    COLUMN_NUMBER, /* unsigned, of 32 or 64 bits */
    COLUMN_STEP,   /* the same, where each row is near the one before */
    COLUMN_SIGNED, /* of 64 bits */
    COLUMN_FLAG,
    COLUMN_REAL,          /* a double that is not negative */
    COLUMN_INDEX,         /* of 32 bits, which the reader translates */
    COLUMN_TEXT,          /* a pointer to a name */
    COLUMN_OPTIONAL_TEXT, /* the same, or null */
    COLUMN_CHARACTERS,    /* a char[] with a NUL */
    COLUMN_BYTES,         /* an ARRAY of bytes. When read, DECODE_PADDING zeros follow them. */
    COLUMN_TABLE,         /* an ARRAY of rows */
};

struct column {
    enum column_kind kind;
    size_t offset, size;
    const struct layout *rows; /* of a table */
    unsigned translation;      /* of an index: which of the reader's it takes */
};

struct layout {
    size_t row_bytes;
    const struct column *columns;
    size_t count;
};

typedef ARRAY(uint32_t) index_list;

struct column_reader {
    struct entry_bytes bytes; /* followed by DECODE_PADDING more */
    struct names *names;
    const index_list *translations;
    uint64_t allowance; /* how many bytes of rows it may yet make */
    bool failed;
};

/* Appends a table of one row. */
void columns_write(entry_buffer *out, const struct layout *layout, const void *row);

/* Reads such a table into a zeroed row, which needs columns_free even after a failure. */
void columns_read(struct column_reader *reader, const struct layout *layout, void *row);

/* Frees every array that the layout leads to. */
void columns_free(const struct layout *layout, void *row);
