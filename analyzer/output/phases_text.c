/* The report's phases and owners. */
#include "base/units.h"
#include "model/figures.h"
#include "output/report.h"

enum {
    PHASE_ROWS_MAX = 20, /* each has a letter in the chart */
    OWNER_ROWS_MAX = 8,
    CROSSED_ROWS_MAX = 8, /* in the table of owners by phase */
    OWNER_COLUMNS_MAX = 6,
    NOTABLE_RSS_BYTES = 8 << 20
};

struct phase_row {
    const char *path;
    char letter;
    size_t rank; /* by peak, from 1; 0 for one that is not among the highest */
    struct phase_summary sum;
    uint64_t owner_peaks[OWNER_COLUMNS_MAX];
};

struct summary {
    ARRAY(const struct owner *) owners; /* the largest first */
    ARRAY(struct phase_row) rows;
    struct map row_by_path;
    bool all;
};

static int by_peak(const void *first, const void *second)
{
    const struct owner *a = *(const struct owner *const *)first,
                       *b = *(const struct owner *const *)second;
    return COMPARE(b->peak_bytes, a->peak_bytes) ?: strcmp(a->name, b->name);
}

static void add_occurrence(struct summary *summary, struct share_reader *shares,
                           const struct phase *phase)
{
    struct phase_row *row =
        array_keyed(&summary->rows, &summary->row_by_path, (uintptr_t)phase->path);
    row->path = phase->path;
    phase_summary_add(&row->sum, phase);
    for (size_t i = 0; i < MIN(summary->owners.count, OWNER_COLUMNS_MAX); i++)
        raise_to(&row->owner_peaks[i],
                 shares_owner(shares, phase, summary->owners.items[i])->peak_bytes);
}

/* Sets each row's rank and letter, and leaves the rows in the order in which they began. */
static void rank_rows(struct summary *summary)
{
    for (size_t rank = 1; rank <= PHASE_ROWS_MAX; rank++) {
        struct phase_row *best = NULL;
        ARRAY_EACH (row, &summary->rows)
            best = !row->rank && (!best || row->sum.peak_bytes > best->sum.peak_bytes) ? row : best;
        if (best)
            best->rank = rank;
    }
    char letter = 'a';
    ARRAY_EACH (row, &summary->rows)
        row->letter = row->rank ? letter++ : '\0';
}

static bool is_shown(const struct summary *summary, const struct phase_row *row, size_t limit)
{
    return summary->all || (row->rank && row->rank <= limit);
}

static void print_hidden(struct terminal *terminal, const struct summary *summary, size_t limit)
{
    if (!summary->all && summary->rows.count > limit)
        terminal_line(terminal, STYLE_FAINT, "  and %s with no higher peak; --top 0 shows all",
                      human_many(summary->rows.count - limit, "more phase").text);
}

static void print_phase_rows(struct terminal *terminal, const struct summary *summary)
{
    struct table table = {.alignments = "lr"};
    terminal_heading(terminal, "Phases");
    TABLE_ROW(&table, STYLE_FAINT, "", "times", "peak", "retained", "unfreed", "allocations",
              "allocated", "wall");
    ARRAY_EACH (row, &summary->rows) {
        if (!is_shown(summary, row, PHASE_ROWS_MAX))
            continue;
        AUTO_FREE char *name = format_string("%c  %s%s", row->letter ?: ' ', row->path,
                                             row->sum.unfinished ? " (never ended)" : "");
        TABLE_ROW(&table, STYLE_PLAIN, name, human_count(row->sum.count).text,
                  human_bytes(row->sum.peak_bytes).text, human_bytes(row->sum.retained_bytes).text,
                  human_bytes(row->sum.unfreed_bytes).text, human_count(row->sum.allocations).text,
                  human_bytes(row->sum.allocated_bytes).text, human_time(row->sum.wall_ns).text);
    }
    table_print(&table, terminal);
    print_hidden(terminal, summary, PHASE_ROWS_MAX);
}

static uint64_t excess(uint64_t more, uint64_t less)
{
    return more - MIN(more, less);
}

static uint64_t rss_beyond_heap(const struct phase *phase)
{
    return excess(phase->end.rss_bytes, phase->end_bytes);
}

/* Prints the most RSS that was gained, in no block or mapping, between the start of the first phase
 * and the end of any phase. */
static void print_unexplained_rss(struct terminal *terminal, const struct process *process)
{
    const struct phase *first = process->phases.items, *worst = first;
    uint64_t before = excess(first->start.rss_bytes, first->start_bytes), most = 0;
    ARRAY_EACH (phase, &process->phases) {
        uint64_t unexplained = excess(rss_beyond_heap(phase), before + phase->end_mapped_bytes +
                                                                  process->totals.tracer_bytes);
        if (unexplained > most && unexplained > phase->end_bytes / 2) {
            most = unexplained;
            worst = phase;
        }
    }
    if (most < NOTABLE_RSS_BYTES)
        return;
    bool is_divided = false;
    ARRAY_EACH (checkpoint, &process->checkpoints)
        is_divided |= checkpoint->resident.total_bytes > 0;
    terminal_line(terminal, STYLE_PLAIN,
                  "  By the end of %s, RSS had gained %s that is in no block or mapping.%s",
                  worst->path, human_bytes(most).text,
                  is_divided ? ""
                             : " A checkpoint tells whether that is fragmentation: run `heapsake "
                               "explain`, or record with --checkpoint-auto.");
}

/* For bytes that rest on the RSS at the phase's end. */
static struct words rss_words(const struct process *process, const struct phase *phase,
                              uint64_t bytes)
{
    return figure_is_known(figure_named(phase_figures, "end_rss_bytes"), process, phase)
               ? human_bytes(bytes)
               : (struct words){"unknown"};
}

/* Fragmentation and memory from outside malloc show only as RSS in excess of the heap. */
static void print_heap_against_rss(struct terminal *terminal, const struct summary *summary,
                                   const struct process *process)
{
    uint64_t least = UINT64_MAX, most = 0;
    ARRAY_EACH (phase, &process->phases) {
        least = MIN(
            least, MIN(rss_beyond_heap(phase), excess(phase->start.rss_bytes, phase->start_bytes)));
        most = MAX(most, rss_beyond_heap(phase));
    }
    if (!summary->all && most - least < NOTABLE_RSS_BYTES && !has_notable_mappings(process))
        return;
    struct table table = {.alignments = "lr"};
    terminal_heading(terminal, "Heap against RSS, at the last end of each phase");
    TABLE_ROW(&table, STYLE_FAINT, "", "heap", "RSS", "RSS beyond heap", "own mappings",
              "at their peak");
    ARRAY_EACH (row, &summary->rows)
        if (is_shown(summary, row, CROSSED_ROWS_MAX))
            TABLE_ROW(&table, STYLE_PLAIN, row->path, human_bytes(row->sum.last->end_bytes).text,
                      rss_words(process, row->sum.last, row->sum.last->end.rss_bytes).text,
                      rss_words(process, row->sum.last, rss_beyond_heap(row->sum.last)).text,
                      human_bytes(row->sum.last->end_mapped_bytes).text,
                      human_bytes(row->sum.peak_mapped_bytes).text);
    table_print(&table, terminal);
    print_hidden(terminal, summary, CROSSED_ROWS_MAX);
    print_unexplained_rss(terminal, process);
}

static void print_owner_rows(struct terminal *terminal, const struct summary *summary)
{
    struct table table = {.alignments = "lr"};
    size_t shown =
        summary->all ? summary->owners.count : MIN(summary->owners.count, OWNER_ROWS_MAX);
    terminal_heading(terminal, "Owners");
    TABLE_ROW(&table, STYLE_FAINT, "", "peak", "unfreed", "allocations", "allocated");
    for (size_t i = 0; i < shown; i++) {
        const struct owner *owner = summary->owners.items[i];
        TABLE_ROW(&table, STYLE_PLAIN, owner->name, human_bytes(owner->peak_bytes).text,
                  human_bytes(owner->live_bytes).text, human_count(owner->allocations).text,
                  human_bytes(owner->allocated_bytes).text);
    }
    table_print(&table, terminal);
    terminal_left_out(terminal, summary->owners.count - shown, "smaller owner");
}

static void print_owners_by_phase(struct terminal *terminal, const struct summary *summary)
{
    struct table table = {.alignments = "lr"};
    size_t columns = MIN(summary->owners.count, OWNER_COLUMNS_MAX);
    if (columns < summary->owners.count)
        terminal_heading(terminal, "Peak of the %zu largest owners, by phase; --json has all",
                         columns);
    else
        terminal_heading(terminal, "Peak of each owner, by phase");
    TABLE_ROW(&table, STYLE_FAINT, "");
    for (size_t i = 0; i < columns; i++)
        TABLE_CELLS(&table, summary->owners.items[i]->name);
    ARRAY_EACH (row, &summary->rows) {
        if (!is_shown(summary, row, CROSSED_ROWS_MAX))
            continue;
        TABLE_ROW(&table, STYLE_PLAIN, row->path);
        for (size_t i = 0; i < columns; i++)
            TABLE_CELLS(&table, human_bytes(row->owner_peaks[i]).text);
    }
    table_print(&table, terminal);
    print_hidden(terminal, summary, CROSSED_ROWS_MAX);
}

void print_phases_and_owners(struct terminal *terminal, const struct process *process, bool all)
{
    struct summary summary = {.all = all};
    ARRAY_EACH (owner, &process->owners)
        if (owner->peak_bytes || owner->allocations)
            array_push(&summary.owners, owner);
    array_sort(&summary.owners, by_peak);
    CLEANUP(share_reader_free) struct share_reader shares = share_reader_of(process);
    ARRAY_EACH (phase, &process->phases)
        if (!phase->is_case)
            add_occurrence(&summary, &shares, phase);
    rank_rows(&summary);

    AUTO_FREE char *letters = allocate(process->phases.count, 1);
    for (size_t i = 0; i < process->phases.count; i++)
        if (!process->phases.items[i].is_case)
            letters[i] = array_keyed(&summary.rows, &summary.row_by_path,
                                     (uintptr_t)process->phases.items[i].path)
                             ->letter;
    print_chart(terminal, process, letters);

    print_cases(terminal, process, all);
    bool has_owners = process->owners.count > 1 && summary.owners.count;
    if (summary.rows.count) {
        print_phase_rows(terminal, &summary);
        print_heap_against_rss(terminal, &summary, process);
    }
    if (has_owners)
        print_owner_rows(terminal, &summary);
    if (has_owners && summary.rows.count)
        print_owners_by_phase(terminal, &summary);
    array_free(&summary.owners);
    array_free(&summary.rows);
    map_free(&summary.row_by_path);
}
