/* The two formats are described in CPython's Objects/lnotab_notes.txt and Objects/locations.md. */
#include "unwind/python_lines.h"

enum {
    BYTES_DATA = 16, /* from the end of the header */
    INSTRUCTION_BYTES = 2,
    STARTS_ENTRY = 0x80,
    NUMBER_GOES_ON = 0x40,
};

/* Those below the first stay on the line. */
enum location_form {
    FORM_SAME_LINE = 10, /* the next two go on by one line and by two */
    FORM_NO_COLUMNS = 13,
    FORM_LONG,
    FORM_NO_LINE,
};

struct table {
    struct stack_reader *reader;
    uintptr_t bytes;
    size_t size;
};

static uint8_t byte_at(const struct table *table, size_t position)
{
    return position < table->size ? python_number(table->reader, table->bytes + position, 1) : 0;
}

static void read_pair(const struct table *table, struct line_cursor *cursor)
{
    cursor->end += byte_at(table, cursor->position++);
    int8_t step = (int8_t)byte_at(table, cursor->position++);
    cursor->has_line = step != INT8_MIN;
    cursor->line += cursor->has_line ? step : 0;
}

static uint32_t signed_number_at(const struct table *table, size_t position)
{
    uint32_t number = 0;
    uint8_t byte = NUMBER_GOES_ON;
    for (unsigned shift = 0; byte & NUMBER_GOES_ON && shift < 32; shift += 6) {
        byte = byte_at(table, position++);
        number |= (uint32_t)(byte % NUMBER_GOES_ON) << shift;
    }
    return number & 1 ? -(number >> 1) : number >> 1;
}

static void read_location(const struct table *table, struct line_cursor *cursor)
{
    uint8_t first = byte_at(table, cursor->position++);
    enum location_form form = first >> 3 & 15;
    cursor->end += ((size_t)(first & 7) + 1) * INSTRUCTION_BYTES;
    cursor->has_line = form != FORM_NO_LINE;
    if (form == FORM_NO_COLUMNS || form == FORM_LONG)
        cursor->line += signed_number_at(table, cursor->position);
    else if (form >= FORM_SAME_LINE && form < FORM_NO_COLUMNS)
        cursor->line += form - FORM_SAME_LINE;
    while (cursor->position < table->size && !(byte_at(table, cursor->position) & STARTS_ENTRY))
        cursor->position++;
}

uint32_t python_line(struct stack_reader *reader, uintptr_t code, size_t offset,
                     struct line_cursor *cursor)
{
    uintptr_t lines = python_word(reader, code + python.at.code_lines);
    if (!python_is(reader, lines, PYTHON_IS_BYTES))
        return 0;
    struct table table = {reader, lines + python.head + BYTES_DATA, python_length(reader, lines)};
    if (!cursor->position || offset < cursor->start)
        *cursor = (struct line_cursor){
            .line = python_number(reader, code + python.at.code_first_line, sizeof(int))};
    while (offset >= cursor->end && cursor->position < table.size) {
        cursor->start = cursor->end;
        (python.at.code_instructions ? read_location : read_pair)(&table, cursor);
    }
    return offset < cursor->end && cursor->has_line ? cursor->line : 0;
}
