/* The heap over time, in block characters, with the phases and checkpoints marked underneath. */
#include "base/text.h"
#include "base/units.h"
#include "output/report.h"

enum {
    ROWS = 6,
    RSS_ROWS = 3,
    NOTABLE_RSS_BYTES = 16 << 20, /* below it, the RSS is mostly code */
    EIGHTHS = 8,
    LABEL_COLUMNS = 11,
    COLUMNS_MIN = 20,
    COLUMNS_MAX = 84
};

const char *const chart_fills[EIGHTHS + 1] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};

struct chart {
    const struct process *process;
    size_t columns;
    uint64_t peaks[COLUMNS_MAX], rss[COLUMNS_MAX];
};

static size_t column_at(const struct chart *chart, uint64_t stamp)
{
    uint64_t start = chart->process->facts.start_stamp, end = chart->process->last_stamp;
    return stamp <= start ? 0
                          : (__uint128_t)(MIN(stamp, end) - start) * chart->columns /
                                ((__uint128_t)(end - start) + 1);
}

static void measure(struct chart *chart)
{
    const struct timeline *timeline = &chart->process->timeline;
    uint64_t rss = 0; /* The trace has the RSS only where it changes. */
    for (size_t i = 0; i < timeline->intervals.count; i++) {
        rss = timeline->intervals.items[i].rss_bytes ?: rss;
        uint64_t start = timeline->start + i * timeline->length;
        size_t first = column_at(chart, start), end = column_at(chart, start + timeline->length);
        for (size_t column = first; column < MAX(end, first + 1); column++) {
            raise_to(&chart->peaks[column], timeline->intervals.items[i].peak_bytes);
            raise_to(&chart->rss[column], rss);
        }
    }
}

static void print_row(struct terminal *terminal, const struct chart *chart, const uint64_t *values,
                      uint64_t peak, int row, int rows)
{
    char bars[COLUMNS_MAX * sizeof "█"], *out = bars, *end = bars;
    for (size_t column = 0; column < chart->columns; column++) {
        __uint128_t scaled = (__uint128_t)MIN(values[column], peak) * rows * EIGHTHS;
        int fill = (int)((scaled + peak - 1) / peak) - row * EIGHTHS;
        out = stpcpy(out, chart_fills[MAX(0, MIN(fill, EIGHTHS))]);
        end = fill > 0 ? out : end;
    }
    *end = '\0';
    bool top = row == rows - 1;
    terminal_begin_line(terminal);
    fprintf(terminal->out, "%*s %s", LABEL_COLUMNS, top ? human_bytes(peak).text : "",
            top ? "┤" : "│");
    terminal_put(terminal, STYLE_CHART, bars);
    fputc('\n', terminal->out);
}

static void print_marks(struct terminal *terminal, const char *label, char *marks, size_t columns)
{
    while (columns && marks[columns - 1] == ' ')
        columns--;
    if (columns)
        terminal_line(terminal, STYLE_PLAIN, "%*s  %.*s", LABEL_COLUMNS, label, (int)columns,
                      marks);
}

/* A column shows the innermost phase that goes on past it, or else one that ends in it. */
static void print_phases(struct terminal *terminal, const struct chart *chart, const char *letters)
{
    const struct process *process = chart->process;
    char marks[COLUMNS_MAX];
    memset(marks, ' ', sizeof marks);
    for (size_t i = 0; i < process->phases.count; i++) {
        const struct phase *phase = &process->phases.items[i];
        size_t first = column_at(chart, phase->start.stamp),
               last = column_at(chart, phase->end.stamp);
        for (size_t column = first; letters[i] && column <= last; column++)
            if (column < last || marks[column] == ' ')
                marks[column] = letters[i];
    }
    print_marks(terminal, "phase", marks, chart->columns);

    memset(marks, ' ', sizeof marks);
    ARRAY_EACH (checkpoint, &process->checkpoints)
        marks[column_at(chart, checkpoint->stamp)] = '^';
    print_marks(terminal, "checkpoint", marks, chart->columns);
}

static void print_axis(struct terminal *terminal, const struct chart *chart, const char *letters)
{
    const struct process *process = chart->process;
    struct words duration = human_time(process_time(process, process->last_stamp));
    char axis[COLUMNS_MAX * sizeof "─"] = "", *out = axis;
    for (size_t column = text_width(duration.text) + 1; column < chart->columns; column++)
        out = stpcpy(out, "─");
    terminal_line(terminal, STYLE_PLAIN, "%*s └%s %s", LABEL_COLUMNS, "0", axis, duration.text);
    print_phases(terminal, chart, letters);
}

void print_chart(struct terminal *terminal, const struct process *process, const char *letters)
{
    size_t room = terminal->columns ? terminal->columns - MIN(terminal->columns, LABEL_COLUMNS + 3)
                                    : 80 - LABEL_COLUMNS - 3;
    struct chart chart = {process, .columns = MAX(COLUMNS_MIN, MIN(room, COLUMNS_MAX))};
    measure(&chart);
    uint64_t peak = process->totals.peak_bytes, peak_rss = process->totals.peak_rss_bytes;
    if (peak) {
        terminal_heading(terminal, "Heap over time");
        for (int row = ROWS; row--;)
            print_row(terminal, &chart, chart.peaks, peak, row, ROWS);
        print_axis(terminal, &chart, letters);
    }
    if (peak_rss < NOTABLE_RSS_BYTES)
        return;
    terminal_heading(terminal, peak ? "RSS over the same time" : "RSS over time");
    for (int row = RSS_ROWS; row--;)
        print_row(terminal, &chart, chart.rss, peak_rss, row, RSS_ROWS);
    if (!peak)
        print_axis(terminal, &chart, letters);
}
