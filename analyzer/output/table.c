/* Lays out and prints the tables of terminal.h. */
#include "base/short_name.h"
#include "base/text.h"
#include "output/terminal.h"

enum {
    MARGIN = 2,
    CELL_COLUMNS_MAX = 60, /* but for the last */
    CUT_COLUMNS_MIN = 24,
    LAST_COLUMNS_MIN = 40
};

struct column {
    bool right;
    size_t whole, least; /* the widest cell as it is, and with its names at their shortest */
    size_t width;
};

typedef ARRAY(struct column) column_list;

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

static void measure(const struct table *table, column_list *columns)
{
    ARRAY_EACH (row, &table->rows) {
        for (size_t i = 0; i < row->cells.count; i++) {
            struct column *column = array_at(columns, i);
            column->right = table->alignments[MIN(i, strlen(table->alignments) - 1)] == 'r';
            raise_to(&column->whole, text_width(row->cells.items[i]));
            AUTO_FREE char *shortest = fit_names(row->cells.items[i], column->least);
            raise_to(&column->least, text_width(shortest));
        }
    }
}

static bool wraps(const column_list *columns, const struct column *column)
{
    return column == array_last(columns) && !column->right;
}

/* Takes from the widest columns until `excess` is gone, or none is above its floor. */
static void narrow(column_list *columns, size_t *excess, size_t (*floor)(const struct column *))
{
    for (; *excess; --*excess) {
        struct column *widest = NULL;
        ARRAY_EACH (column, columns)
            if (column->width > floor(column) && (!widest || column->width > widest->width))
                widest = column;
        if (!widest)
            return;
        widest->width--;
    }
}

static size_t floor_with_names(const struct column *column)
{
    return column->least;
}

static size_t floor_with_cuts(const struct column *column)
{
    return column->right ? column->width : CUT_COLUMNS_MIN;
}

static void lay_out(column_list *columns, size_t room)
{
    size_t total = 0;
    ARRAY_EACH (column, columns) {
        column->width = MIN(column->whole, wraps(columns, column) ? room : CELL_COLUMNS_MAX);
        if (wraps(columns, column))
            column->least = MIN(column->least, LAST_COLUMNS_MIN);
        total += MARGIN + column->width;
    }
    size_t excess = total - MIN(total, room);
    narrow(columns, &excess, floor_with_names);
    narrow(columns, &excess, floor_with_cuts);
}

static void print_row(const struct table_row *row, column_list *columns, struct terminal *terminal)
{
    size_t owed = 0, used = terminal->indent; /* spaces are printed only if text follows */
    terminal_begin_line(terminal);
    for (size_t i = 0; i < row->cells.count; i++) {
        const struct column *column = array_at(columns, i);
        owed += MARGIN;
        used += MARGIN;
        if (wraps(columns, column)) {
            terminal_put_padded(terminal, row->style, row->cells.items[i], used, owed);
            break;
        }
        AUTO_FREE char *fitted = fit_names(row->cells.items[i], column->width);
        AUTO_FREE char *text = text_for_terminal(fitted, column->width);
        size_t padding = column->width - MIN(column->width, text_width(text));
        owed += column->right ? padding : 0;
        if (*text) {
            fprintf(terminal->out, "%*s", (int)owed, "");
            terminal_put(terminal, row->style, text);
            owed = 0;
        }
        owed += column->right ? 0 : padding;
        used += column->width;
    }
    fputc('\n', terminal->out);
}

void table_print(struct table *table, struct terminal *terminal)
{
    column_list columns = {0};
    measure(table, &columns);
    size_t width = terminal_width(terminal);
    lay_out(&columns, width - MIN(width, terminal->indent));
    ARRAY_EACH (row, &table->rows)
        print_row(row, &columns, terminal);
    table_free(table);
    array_free(&columns);
}

void table_free(struct table *table)
{
    ARRAY_EACH (row, &table->rows) {
        ARRAY_EACH (cell, &row->cells)
            free(*cell);
        array_free(&row->cells);
    }
    array_free(&table->rows);
}
