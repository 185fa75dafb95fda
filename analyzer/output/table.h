/* Aligned columns. Control characters in a cell are escaped, and a very long cell is cut. */
#pragma once

#include "base/array.h"
#include "output/terminal.h"

struct table_row {
    enum style style;
    ARRAY(char *) cells;
};

struct table {
    const char *alignments; /* 'l' or 'r' for each column; the last letter repeats */
    ARRAY(struct table_row) rows;
};

/* Starts a row, with the cells that are given. */
#define TABLE_ROW(table, row_style, ...) \
    (array_add(&(table)->rows)->style = (row_style), TABLE_CELLS(table, __VA_ARGS__))

/* Adds cells to the last row. */
#define TABLE_CELLS(table, ...) table_cells(table, (const char *const[]){__VA_ARGS__, NULL})

void table_cells(struct table *table, const char *const *cells);
void table_cell(struct table *table, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Prints it and frees it. */
void table_print(struct table *table, struct terminal *terminal);
