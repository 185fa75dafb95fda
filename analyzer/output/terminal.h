/* Prints lines and tables for a person. Control characters are escaped, so any text is safe to
 * pass. Lines fit LINE_COLUMNS, or a narrower terminal: the names in them are shortened by
 * fit_names, and what is still too long goes on in the next line. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/array.h"

enum {
    LINE_COLUMNS = 120
};

enum style {
    STYLE_PLAIN,
    STYLE_STRONG,
    STYLE_FAINT,
    STYLE_GOOD,
    STYLE_BAD,
    STYLE_WARNING,
    STYLE_CHART
};

struct terminal {
    FILE *out;
    bool colour;
    size_t columns; /* 0 in a file or a pipe */
    size_t depth;   /* how many frames of a stack to show; 0 is all */
    size_t indent;
    bool started;
    bool keeps_names; /* a second line is better than a shortened name */
    /* If not null, it gets each text that is printed with a frame as module+offset in it. */
    word_list *unnamed;
};

struct terminal terminal_open(FILE *out);
/* A terminal whose lines go to a text. It is the caller's to free once `out` is closed. */
struct terminal terminal_in_memory(char **text, size_t *size, size_t depth);
bool terminal_can_redraw(FILE *out);
size_t terminal_width(const struct terminal *terminal); /* the most columns that a line may take */

void terminal_line(struct terminal *terminal, enum style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* A strong line after a blank one. */
void terminal_heading(struct terminal *terminal, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Prints "and 3 more sites" below a table, unless `count` is 0. The second also names --top 0. */
void terminal_more(struct terminal *terminal, size_t count, const char *noun);
void terminal_left_out(struct terminal *terminal, size_t count, const char *noun);

/* For a line with several styles: begin it, put each part, and then write the newline. */
void terminal_begin_line(struct terminal *terminal);
void terminal_put(struct terminal *terminal, enum style style, const char *text);

/* Each puts the last part of a line, which starts at `column`, so that it fits. `padding` is the
 * spaces that are still owed before it. */
void terminal_put_padded(struct terminal *terminal, enum style style, const char *text,
                         size_t column, size_t padding);

static inline void terminal_put_fitted(struct terminal *terminal, enum style style,
                                       const char *text, size_t column)
{
    terminal_put_padded(terminal, style, text, column, 0);
}

struct table_row {
    enum style style;
    ARRAY(char *) cells;
};

/* Aligned columns. If they are too wide, the widest shorten their names. Then the last column goes
 * on in further lines, and a very long cell of another is cut. */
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
void table_free(struct table *table);

/* Rewrites a status line on stderr, if that is a terminal. A null text clears the line. */
void progress_show(const char *text);

/* Shows there how much of a trace has been read, once reading has taken 0.3 s. */
void progress_of_reading(uint64_t done, uint64_t total);
