#include "base/columns.h"

/* What every ARRAY looks like. It is copied in and out, since the member has another type. */
typedef ARRAY(char) any_array;

#define LOAD(type, member) (*(type *)memcpy(&(type){0}, member, sizeof(type)))
#define STORE(type, member, ...) memcpy(member, (type[]){__VA_ARGS__}, sizeof(type))

static void write_table(entry_buffer *out, const struct layout *layout, const char *rows,
                        size_t count);

static void write_bytes(entry_buffer *out, const void *bytes, size_t size)
{
    entry_add_number(out, size + 1);
    array_append(out, bytes, size);
}

static void write_cell(entry_buffer *out, const struct column *column, const char *member,
                       uint64_t *before)
{
    if (column->kind == COLUMN_TABLE || column->kind == COLUMN_BYTES) {
        any_array array = LOAD(any_array, member);
        if (column->rows)
            write_table(out, column->rows, array.items, array.count);
        else
            write_bytes(out, array.items, array.count);
    } else if (column->kind >= COLUMN_TEXT) {
        const char *text = column->kind == COLUMN_CHARACTERS ? member : LOAD(const char *, member);
        if (text)
            write_bytes(out, text, strlen(text));
        else
            entry_add_number(out, 0);
    } else {
        uint64_t value = 0;
        memcpy(&value, member, column->size);
        entry_add_number(out, column->kind == COLUMN_STEP     ? zigzag((int64_t)(value - *before))
                              : column->kind == COLUMN_SIGNED ? zigzag((int64_t)value)
                                                              : value);
        *before = value;
    }
}

static void write_table(entry_buffer *out, const struct layout *layout, const char *rows,
                        size_t count)
{
    entry_add_number(out, count);
    if (!count)
        return;
    entry_add_number(out, layout->count);
    for (const struct column *column = layout->columns; column < layout->columns + layout->count;
         column++) {
        size_t start = out->count;
        uint64_t before = 0;
        for (size_t i = 0; i < count; i++)
            write_cell(out, column, rows + i * layout->row_bytes + column->offset, &before);

        /* The column's size goes in front of it. */
        uint8_t head[VARINT_MAX];
        size_t size = out->count - start, head_size = varint_put(head, size) - head;
        array_extend(out, out->count + head_size);
        memmove(out->items + start + head_size, out->items + start, size);
        memcpy(out->items + start, head, head_size);
    }
}

void columns_write(entry_buffer *out, const struct layout *layout, const void *row)
{
    write_table(out, layout, row, 1);
}

static uint64_t read_number(struct column_reader *reader)
{
    struct entry_bytes *bytes = &reader->bytes;
    uint64_t number = varint_get(&bytes->at);
    if (bytes->at <= bytes->end)
        return number;
    reader->failed = true;
    bytes->at = bytes->end;
    return 0;
}

/* Moves past this many bytes, and returns them. */
static struct entry_bytes read_span(struct column_reader *reader, uint64_t size)
{
    const uint8_t *start = reader->bytes.at;
    reader->failed |= size > (size_t)(reader->bytes.end - start);
    reader->bytes.at += reader->failed ? 0 : size;
    return (struct entry_bytes){start, reader->bytes.at};
}

static void read_bytes(struct column_reader *reader, const struct column *column, char *member)
{
    uint64_t number = read_number(reader);
    struct entry_bytes span = read_span(reader, number - !!number);
    size_t size = span.end - span.at;
    if (column->kind == COLUMN_CHARACTERS)
        memcpy(member, span.at, MIN(size, column->size - 1));
    else if (column->kind == COLUMN_BYTES)
        STORE(any_array, member,
              {memcpy(allocate(size + DECODE_PADDING, 1), span.at, size), size, size});
    else if (number || column->kind == COLUMN_TEXT)
        STORE(const char *, member, names_from(reader->names, span.at, size));
}

static void read_scalar(struct column_reader *reader, const struct column *column, char *member,
                        uint64_t *before)
{
    uint64_t value = read_number(reader);
    if (column->kind == COLUMN_STEP) {
        value = *before += unzigzag(value);
    } else if (column->kind == COLUMN_SIGNED) {
        value = unzigzag(value);
    } else if (column->kind == COLUMN_FLAG) {
        value = value != 0;
    } else if (column->kind == COLUMN_REAL) {
        double real = LOAD(double, &value);
        value = real >= 0 && real < 0x1p200 ? value : 0;
    } else if (column->kind == COLUMN_INDEX) {
        const index_list *translation = &reader->translations[column->translation];
        reader->failed |= value >= translation->count;
        value = reader->failed ? 0 : translation->items[value];
    }
    memcpy(member, &value, column->size);
}

static void read_columns(struct column_reader *reader, const struct layout *layout, char *rows,
                         size_t count);

static void read_table(struct column_reader *reader, const struct layout *layout, char *member)
{
    uint64_t count = read_number(reader);
    reader->failed |= count > MIN(reader->allowance / layout->row_bytes, INT32_MAX);
    if (!count || reader->failed)
        return;
    reader->allowance -= count * layout->row_bytes;
    char *rows = allocate(count, layout->row_bytes);
    STORE(any_array, member, {rows, count, count});
    read_columns(reader, layout, rows, count);
}

static void read_columns(struct column_reader *reader, const struct layout *layout, char *rows,
                         size_t count)
{
    uint64_t stored = read_number(reader);
    for (uint64_t index = 0; index < stored && !reader->failed; index++) {
        struct entry_bytes cells = read_span(reader, read_number(reader)), rest = reader->bytes;
        if (index >= layout->count)
            continue;
        const struct column *column = &layout->columns[index];
        uint64_t before = 0;
        reader->bytes = cells;
        for (size_t i = 0; i < count && !reader->failed; i++) {
            char *member = rows + i * layout->row_bytes + column->offset;
            if (column->kind == COLUMN_TABLE)
                read_table(reader, column->rows, member);
            else if (column->kind >= COLUMN_TEXT)
                read_bytes(reader, column, member);
            else
                read_scalar(reader, column, member, &before);
        }
        reader->bytes = rest;
    }
    /* A missing column reads as zeros, which a text must not be. */
    for (uint64_t index = stored; index < layout->count; index++)
        reader->failed |= layout->columns[index].kind == COLUMN_TEXT;
}

void columns_read(struct column_reader *reader, const struct layout *layout, void *row)
{
    reader->failed |= read_number(reader) != 1;
    read_columns(reader, layout, row, 1);
}

void columns_free(const struct layout *layout, void *row)
{
    for (const struct column *column = layout->columns; column < layout->columns + layout->count;
         column++) {
        if (column->kind < COLUMN_BYTES)
            continue;
        char *member = (char *)row + column->offset;
        any_array array = LOAD(any_array, member);
        for (size_t i = 0; column->rows && i < array.count; i++)
            columns_free(column->rows, array.items + i * column->rows->row_bytes);
        free(array.items);
        memset(member, 0, sizeof array);
    }
}
