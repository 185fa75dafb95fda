#include "output/terminal.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/now.h"
#include "base/short_name.h"
#include "base/text.h"
#include "base/units.h"

enum {
    LINE_COLUMNS_MIN = 80, /* a narrower terminal wraps lines by itself */
    HANGING_INDENT = 2,
    WRAPPING_LOSS = 20, /* about what the indent and a ragged edge take */
    WORD_COLUMNS_MAX = 240
};

static const char *const style_codes[] = {
    [STYLE_STRONG] = "1", [STYLE_FAINT] = "2",    [STYLE_GOOD] = "32",
    [STYLE_BAD] = "1;31", [STYLE_WARNING] = "33", [STYLE_CHART] = "36",
};

struct terminal terminal_in_memory(char **text, size_t *size, size_t depth)
{
    return (struct terminal){must_exist(open_memstream(text, size)), .depth = depth};
}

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
    if (terminal->unnamed && strstr(safe, "+0x"))
        array_push(terminal->unnamed, format_string("%s", safe));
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

size_t terminal_width(const struct terminal *terminal)
{
    return terminal->columns ? MAX(MIN(terminal->columns, LINE_COLUMNS), LINE_COLUMNS_MIN)
                             : LINE_COLUMNS;
}

/* How many bytes of whole words fit in `columns`, or else the length of the first word. A text that
 * must be broken is broken after a clause if it can be, so that a search finds its phrases. */
static size_t words_that_fit(const char *text, size_t columns)
{
    size_t length = 0, clauses = 0;
    for (size_t width = 0; text[length];) {
        size_t spaces = strspn(text + length, " ");
        AUTO_FREE char *word =
            must_exist(strndup(text + length, spaces + strcspn(text + length + spaces, " ")));
        width += text_width(word);
        if (length && width > columns)
            return clauses ?: length;
        length += strlen(word);
        if (strchr(",;:.", text[length - 1]) && width >= columns / 3)
            clauses = length;
    }
    return length;
}

/* Names give way if that saves the second line. If it is needed anyway, they may use it. */
static char *fit_to_lines(const char *text, size_t columns, bool keeps_names)
{
    AUTO_FREE char *safe = text_for_terminal(text, 0);
    char *fitted = fit_names(safe, columns);
    if (text_width(fitted) <= columns && !keeps_names)
        return fitted;
    free(fitted);
    return fit_names(safe, 2 * columns - MIN(columns, WRAPPING_LOSS));
}

void terminal_put_padded(struct terminal *terminal, enum style style, const char *text,
                         size_t column, size_t padding)
{
    size_t width = terminal_width(terminal), room = width - MIN(width, column);
    AUTO_FREE char *fitted = fit_to_lines(text, room, terminal->keeps_names);
    size_t hanging = column + strspn(fitted, " ") + HANGING_INDENT;
    for (const char *rest = fitted; *rest; room = width - MIN(width, hanging)) {
        size_t length = words_that_fit(rest, room);
        AUTO_FREE char *whole = must_exist(strndup(rest, length));
        AUTO_FREE char *narrowed = fit_names(whole, room);
        AUTO_FREE char *part = text_for_terminal(narrowed, WORD_COLUMNS_MAX);
        /* A word that is too long for its column starts further left, on a line of its own. */
        size_t leftmost = width - MIN(width, text_width(part));
        if (rest > fitted || (leftmost && leftmost < column && column > terminal->indent))
            fprintf(terminal->out, "\n%*s", (int)MIN(hanging, leftmost), "");
        else
            fprintf(terminal->out, "%*s", (int)padding, "");
        terminal_put(terminal, style, part);
        rest += length + strspn(rest + length, " ");
    }
}

static __attribute__((format(printf, 3, 0))) void
put_line(struct terminal *terminal, enum style style, const char *format, va_list arguments)
{
    AUTO_FREE char *text = vformat_string(format, arguments);
    terminal_begin_line(terminal);
    terminal_put_fitted(terminal, style, text, terminal->indent);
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
