#include "output/terminal.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/now.h"
#include "base/text.h"
#include "base/units.h"

enum {
    MARGIN = 2,
    CELL_COLUMNS_MAX = 60,
    LAST_COLUMNS_MIN = 40,
    LAST_COLUMNS_IN_FILE = 240
};

static const char *const style_codes[] = {
    [STYLE_STRONG] = "1", [STYLE_FAINT] = "2",    [STYLE_GOOD] = "32",
    [STYLE_BAD] = "1;31", [STYLE_WARNING] = "33", [STYLE_CHART] = "36",
};

bool terminal_can_redraw(FILE *out)
{
    const char *kind = getenv("TERM");
    return isatty(fileno(out)) && !(kind && strcmp(kind, "dumb") == 0);
}

struct terminal terminal_open(FILE *out)
{
    const char *no_colour = getenv("NO_COLOR");
    struct winsize window = {0};
    ioctl(fileno(out), TIOCGWINSZ, &window);
    return (struct terminal){out, terminal_can_redraw(out) && !(no_colour && *no_colour),
                             .columns = window.ws_col};
}

void terminal_put(struct terminal *terminal, enum style style, const char *text)
{
    AUTO_FREE char *safe = text_for_terminal(text, 0);
    if (terminal->colour && style)
        fprintf(terminal->out, "\033[%sm%s\033[0m", style_codes[style], safe);
    else
        fputs(safe, terminal->out);
}

void terminal_begin_line(struct terminal *terminal)
{
    fprintf(terminal->out, "%*s", (int)terminal->indent, "");
    terminal->started = true;
}

static __attribute__((format(printf, 3, 0))) void
put_line(struct terminal *terminal, enum style style, const char *format, va_list arguments)
{
    AUTO_FREE char *text = vformat_string(format, arguments);
    terminal_begin_line(terminal);
    terminal_put(terminal, style, text);
    fputc('\n', terminal->out);
}

void terminal_line(struct terminal *terminal, enum style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    put_line(terminal, style, format, arguments);
    va_end(arguments);
}

void terminal_heading(struct terminal *terminal, const char *format, ...)
{
    if (terminal->started)
        fputc('\n', terminal->out);
    va_list arguments;
    va_start(arguments, format);
    put_line(terminal, STYLE_STRONG, format, arguments);
    va_end(arguments);
}

void terminal_more(struct terminal *terminal, size_t count, const char *noun)
{
    if (count)
        terminal_line(terminal, STYLE_FAINT, "  and %s", human_many(count, noun).text);
}

void terminal_left_out(struct terminal *terminal, size_t count, const char *noun)
{
    if (count)
        terminal_line(terminal, STYLE_FAINT, "  and %s; --top 0 shows all",
                      human_many(count, noun).text);
}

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

void progress_show(const char *text)
{
    static bool showing;
    if ((!text && !showing) || !terminal_can_redraw(stderr))
        return;
    size_t columns = terminal_open(stderr).columns;
    AUTO_FREE char *safe = text_for_terminal(text ?: "", columns > 2 ? columns - 1 : 0);
    fprintf(stderr, "\r%s\033[K", safe);
    showing = text;
}

void progress_of_reading(uint64_t done, uint64_t total)
{
    enum {
        FIRST_DELAY_NS = 300000000,
        INTERVAL_NS = 100000000
    };
    static uint64_t due;
    uint64_t now = now_ns();
    due = due ?: now + FIRST_DELAY_NS;
    if (now < due)
        return;
    due = now + INTERVAL_NS;
    AUTO_FREE char *text = total >= done && total
                               ? format_string("Reading the trace: %.0f%% of %s",
                                               100.0 * done / total, human_bytes(total).text)
                               : format_string("Reading the trace: %s", human_bytes(done).text);
    progress_show(text);
}
