#include "output/table.h"

#include "base/text.h"

enum {
    MARGIN = 2,
    CELL_COLUMNS_MAX = 60,
    LAST_COLUMNS_MIN = 40,
    LAST_COLUMNS_IN_FILE = 240
};

void table_cells(struct table *table, const char *const *cells)
{
    for (; *cells; cells++)
        table_cell(table, "%s", *cells);
}

void table_cell(struct table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = vformat_string(format, arguments);
    va_end(arguments);
    array_push(&array_last(&table->rows)->cells, text_for_terminal(text, 0));
}

static void print_row(const struct table *table, const struct table_row *row, const size_t *widths,
                      size_t columns, struct terminal *terminal)
{
    size_t owed = 0, used = terminal->indent; /* spaces are printed only if text follows */
    terminal_begin_line(terminal);
    for (size_t i = 0; i < row->cells.count; i++) {
        bool right = table->alignments[MIN(i, strlen(table->alignments) - 1)] == 'r';
        owed += MARGIN;
        used += MARGIN;
        size_t room = i + 1 < columns || right ? CELL_COLUMNS_MAX
                      : terminal->columns ? MAX(terminal->columns, used + LAST_COLUMNS_MIN) - used
                                          : LAST_COLUMNS_IN_FILE;
        AUTO_FREE char *text = text_for_terminal(row->cells.items[i], room);
        size_t padding = widths[i] - MIN(widths[i], text_width(text));
        owed += right ? padding : 0;
        if (*text) {
            fprintf(terminal->out, "%*s", (int)owed, "");
            terminal_put(terminal, row->style, text);
            owed = 0;
        }
        owed += right ? 0 : padding;
        used += widths[i];
    }
    fputc('\n', terminal->out);
}

void table_print(struct table *table, struct terminal *terminal)
{
    size_t columns = 0;
    ARRAY_EACH (row, &table->rows)
        raise_to(&columns, row->cells.count);
    AUTO_FREE size_t *widths = allocate(columns, sizeof *widths);
    ARRAY_EACH (row, &table->rows)
        for (size_t i = 0; i < row->cells.count; i++)
            raise_to(&widths[i], MIN(text_width(row->cells.items[i]), CELL_COLUMNS_MAX));
    ARRAY_EACH (row, &table->rows) {
        print_row(table, row, widths, columns, terminal);
        ARRAY_EACH (cell, &row->cells)
            free(*cell);
        array_free(&row->cells);
    }
    array_free(&table->rows);
}
