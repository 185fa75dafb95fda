/* Lines of text for a person. Whatever a line is made from, a terminal obeys none of it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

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
};

struct terminal terminal_open(FILE *out);
bool terminal_can_redraw(FILE *out);

void terminal_line(struct terminal *terminal, enum style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* A strong line after a blank one. */
void terminal_heading(struct terminal *terminal, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Says how many rows of a kind a table leaves out, if any, and how to see them. */
void terminal_left_out(struct terminal *terminal, size_t count, const char *noun);

/* A line in parts. */
void terminal_begin_line(struct terminal *terminal);
void terminal_put(struct terminal *terminal, enum style style, const char *text);

/* One line on stderr that is rewritten, if that is a terminal. It is cleared with null. */
void progress_show(const char *text);

/* The same for a trace that is being read, once that has taken a while. */
void progress_of_reading(uint64_t done, uint64_t total);
