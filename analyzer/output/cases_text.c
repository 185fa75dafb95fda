/* The report's table of the cases of a test suite. Their peaks include the framework's memory, so
 * it shows what each adds. */
#include "model/figures.h"
#include "output/report.h"

enum {
    ROWS_MAX = 20
};

static int by_interest(const void *first, const void *second)
{
    const struct phase_summary *a = first, *b = second;
    return COMPARE(b->leaked_bytes, a->leaked_bytes) ?: COMPARE(b->added_peak_bytes, a->added_peak_bytes) ?: COMPARE(a->last, b->last);
}

static void add_figure(struct table *table, const struct process *process,
                       const struct phase *phase, const char *name)
{
    const struct figure *figure = figure_named(phase_figures, name);
    long double number = figure_number(figure, figure_value(figure, process, phase));
    TABLE_CELLS(table,
                figure_is_known(figure, process, phase) ? human_figure(name, number).text : "");
}

void print_cases(struct terminal *terminal, const struct process *process, bool all)
{
    ARRAY(struct phase_summary) rows = {0};
    struct map by_path = {0};
    bool has_benchmark = false;
    ARRAY_EACH (phase, &process->phases) {
        if (phase->is_case)
            phase_summary_add(array_keyed(&rows, &by_path, (uintptr_t)phase->path), phase);
        has_benchmark |= phase->is_case && phase->loop.iterations;
    }
    map_free(&by_path);
    if (!rows.count)
        return;
    array_sort(&rows, by_interest);

    struct table table = {.alignments = "lr"};
    terminal_heading(terminal, "Cases");
    TABLE_ROW(&table, STYLE_FAINT, "", "added peak", "leaked", "retained");
    TABLE_CELLS(&table, has_benchmark ? "allocations an iteration" : "allocations",
                has_benchmark ? "allocated an iteration" : "allocated");
    size_t shown = all ? rows.count : MIN(rows.count, ROWS_MAX);
    for (const struct phase_summary *row = rows.items; row < rows.items + shown; row++) {
        AUTO_FREE char *name = format_string("%s%s", row->last->path,
                                             row->unfinished         ? " (never ended)"
                                             : row->last->is_skipped ? " (skipped)"
                                                                     : "");
        TABLE_ROW(&table, row->leaked_bytes ? STYLE_BAD : STYLE_PLAIN, name,
                  human_bytes(row->added_peak_bytes).text,
                  row->last->knows_leaks ? human_bytes(row->leaked_bytes).text : "?",
                  human_bytes(row->retained_bytes).text);
        if (has_benchmark) {
            add_figure(&table, process, row->last, "allocations_per_iteration");
            add_figure(&table, process, row->last, "allocated_bytes_per_iteration");
        } else {
            TABLE_CELLS(&table, human_count(row->allocations).text,
                        human_bytes(row->allocated_bytes).text);
        }
    }
    table_print(&table, terminal);
    terminal_left_out(terminal, rows.count - shown, "smaller case");
    array_free(&rows);
}
