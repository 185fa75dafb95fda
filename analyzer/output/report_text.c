#include <inttypes.h>

#include "model/python_arenas.h"
#include "output/chain_text.h"
#include "output/heap_text.h"
#include "output/live_at_end.h"
#include "output/marks.h"
#include "output/report.h"
#include "query/ranking.h"

enum {
    PROCESSES_LISTED = 15,  /* get a row each */
    PROCESSES_DETAILED = 3, /* at most get a full report */
    GAUGE_ROWS_MAX = 10
};

typedef ARRAY(const struct process *) process_list;

static void add_leak_row(struct table *table, const struct process *process)
{
    const struct checkpoint *exit = process_leak_checkpoint(process);
    struct amount leaked = exit ? leaks_total(&exit->lost) : (struct amount){0};
    TABLE_ROW(table, leaked.blocks ? STYLE_BAD : STYLE_PLAIN, "leaked");
    const struct checkpoint *last = process_last_checkpoint(process);
    if (!exit && last && process_was_cut_short(process))
        table_cell(table, "unknown: there was no scan at exit; %s was lost at the last checkpoint",
                   last->unreachable.blocks ? describe_amount(last->unreachable).text : "nothing");
    else if (!exit || exit->error)
        table_cell(table, "unknown: %s",
                   process->scanning ? "there was no scan at exit"
                                     : "record with --scan to find out");
    else if (leaked.blocks)
        table_cell(table, "%s%s", describe_amount(leaked).text,
                   checkpoint_in_doubt(exit) ? " (doubtful: the checkpoint did not see everything)"
                                             : "");
    else if (process->hidden_leaks)
        table_cell(table, "unknown: %s", process->hidden_leaks);
    else
        table_cell(table, "nothing");

    struct amount exempted = {0};
    for (size_t i = 0; exit && i < exit->lost.exempted.count; i++)
        amount_add(&exempted, exit->lost.exempted.items[i].amount);
    if (exempted.blocks)
        TABLE_ROW(table, STYLE_PLAIN, "exempted", describe_amount(exempted).text);
}

/* With no reading at the end, the earlier ones give only a floor. */
static void add_readings(struct table *table, const struct process *process)
{
    const struct totals *totals = &process->totals;
    bool is_final = process->last_reading != READ_BY_NO_ONE;
    struct words peak = human_bytes(totals->peak_rss_bytes);
    TABLE_ROW(table, STYLE_PLAIN, "peak RSS");
    if (is_final && totals->end_rss_bytes)
        table_cell(table, "%s; at the end %s, with a heap of %s", peak.text,
                   human_bytes(totals->end_rss_bytes).text, human_bytes(totals->live_bytes).text);
    else if (totals->peak_rss_bytes)
        table_cell(table, "at least %s; unknown at the end", peak.text);
    else
        table_cell(table, "unknown: it was never read");
    TABLE_ROW(table, STYLE_PLAIN, "time");
    table_cell(table, "%s%s wall, %s CPU, %s", is_final ? "" : "at least ",
               human_time(process_time(process, process->last_stamp)).text,
               is_final ? human_time(totals->cpu_ns).text : "unknown",
               human_many(process->threads.count + process->dropped_threads, "thread").text);
}

static void print_totals(struct terminal *terminal, const struct process *process)
{
    const struct totals *totals = &process->totals;
    const struct phase *phase = process_phase(process, process->peak_phase);
    struct table table = {.alignments = "l"};
    TABLE_ROW(&table, STYLE_STRONG, "peak heap");
    table_cell(&table, "%s (%s bytes), at %s%s%s", human_bytes(totals->peak_bytes).text,
               human_count(totals->peak_bytes).text,
               human_time(process_time(process, process->peak_stamp)).text, phase ? " in " : "",
               phase ? phase->path : "");
    TABLE_ROW(&table, STYLE_PLAIN, "allocated",
              describe_amount((struct amount){totals->allocations, totals->allocated_bytes}).text);
    TABLE_ROW(&table, STYLE_PLAIN, "short-lived");
    if (process_knows_short_lived(process))
        table_cell(&table, "%s, freed before the thread's next allocation",
                   human_many(totals->short_lived, "block").text);
    else
        table_cell(&table, "unknown: the blocks were sampled");
    if (totals->inherited_bytes)
        TABLE_ROW(&table, STYLE_PLAIN, "inherited", human_bytes(totals->inherited_bytes).text);
    TABLE_ROW(&table, STYLE_PLAIN, "unfreed",
              describe_amount((struct amount){totals->live_blocks, totals->live_bytes}).text);
    add_leak_row(&table, process);
    if (totals->peak_mapped_bytes) {
        TABLE_ROW(&table, STYLE_PLAIN, "mapped");
        table_cell(&table, "%s at most by the program itself, apart from the heap",
                   human_bytes(totals->peak_mapped_bytes).text);
    }
    if (totals->unjoined_threads) {
        TABLE_ROW(&table, STYLE_BAD, "never joined");
        table_cell(&table, "%s that ended, with %s of stack",
                   human_many(totals->unjoined_threads, "thread").text,
                   human_bytes(totals->unjoined_stack_bytes).text);
    }
    add_readings(&table, process);
    table_print(&table, terminal);
}

static void print_labels_and_counters(struct terminal *terminal, const struct process *process,
                                      bool all)
{
    /* Labels and counters get half of the rows each, and any that the other kind leaves unused. */
    size_t total = process->labels.count + process->counters.count;
    size_t rows = all ? total : MIN(total, GAUGE_ROWS_MAX);
    size_t labels = MIN(process->labels.count, rows - MIN(process->counters.count, rows / 2));
    struct table table = {.alignments = "l"};
    for (size_t i = 0; i < labels; i++)
        TABLE_ROW(&table, STYLE_PLAIN, process->labels.items[i].key,
                  process->labels.items[i].value);
    for (size_t i = 0; i < rows - labels; i++) {
        const struct counter *counter = &process->counters.items[i];
        TABLE_ROW(&table, STYLE_PLAIN, counter->name);
        table_cell(&table, "%" PRId64 " at the end, and from %" PRId64 " to %" PRId64,
                   counter->value, counter->min, counter->max);
    }
    if (rows)
        terminal_heading(terminal, "Labels and counters");
    table_print(&table, terminal);
    if (rows < total)
        terminal_line(terminal, STYLE_FAINT, "  and %s more; --top 0 shows all",
                      human_count(total - rows).text);
}

static void print_sites(struct terminal *terminal, const struct run *run,
                        const struct process *process, size_t top)
{
    site_list sites = sites_rank(process, top);
    if (!sites.count)
        return;
    size_t all = 0;
    ARRAY_EACH (site, &process->sites)
        all += !tally_is_empty(&site->tally);
    if (sites.count < all)
        terminal_heading(terminal, "Call sites: the top %zu by each figure, of %s", top,
                         human_count(all).text);
    else
        terminal_heading(terminal, "Call sites");
    bool short_lived = false;
    ARRAY_EACH (site, &sites)
        short_lived |= site->tally.short_lived && process_knows_short_lived(process);
    struct table table = {.alignments = short_lived ? "rrrrrl" : "rrrrl"};
    TABLE_ROW(&table, STYLE_FAINT, "at peak", "allocated", "count", "unfreed");
    if (short_lived)
        table_cell(&table, "short-lived");
    table_cell(&table, "allocated by");
    CLEANUP(site_lines_free) struct site_lines lines = {0};
    ARRAY_EACH (site, &sites)
        site_lines_add(&lines, run, site->stack);
    ARRAY_EACH (site, &sites) {
        const struct tally *tally = &site->tally;
        TABLE_ROW(&table, STYLE_PLAIN, human_bytes(tally->at_peak.bytes).text,
                  human_bytes(tally->allocated.bytes).text,
                  human_count(tally->allocated.blocks).text, human_bytes(tally->live.bytes).text);
        if (short_lived)
            table_cell(&table, "%s", human_count(tally->short_lived).text);
        table_site(&table, run, site->stack, terminal->depth, &lines);
    }
    table_print(&table, terminal);
    array_free(&sites);
}

static void print_process(struct terminal *terminal, const struct run *run,
                          const struct process *process, const struct report_options *options)
{
    size_t top = options->top;
    AUTO_FREE char *command = describe_command(process);
    AUTO_FREE char *ending = describe_ending(process);
    terminal_heading(terminal, "%s  (pid %u, %s allocator, %s)", command, process->facts.pid,
                     process->allocator, ending);
    AUTO_FREE char *sampling = describe_sampling(process);
    if (sampling)
        terminal_line(terminal, STYLE_WARNING, "%s.", sampling);
    print_live_at_end(terminal, run, process, top, !options->checkpoint);
    print_totals(terminal, process);
    ARRAY_EACH (warning, &process->warnings)
        terminal_line(terminal, STYLE_WARNING, "Warning: %s.", *warning);
    const char *arenas = describe_python_arenas(run, process);
    if (arenas)
        terminal_line(terminal, STYLE_WARNING, "Note: %s.", arenas);
    print_labels_and_counters(terminal, process, !top);
    print_phases_and_owners(terminal, process, !top);
    print_checkpoints(terminal, run, process, options->checkpoint, !top);
    print_marks(terminal, process, !top);
    print_resident(terminal, run, process, options->checkpoint, !top);

    const struct checkpoint *exit = process_leak_checkpoint(process);
    if (exit && exit->lost.sites.count) {
        terminal_heading(terminal, "Leaks; `heapsake why --leaks` shows the lost structures");
        print_cycles(terminal, run, &exit->lost.cycles, top);
        print_leak_sites(terminal, run, &exit->lost, top);
    }
    if (!process->no_stacks)
        print_sites(terminal, run, process, top);
    print_mappings(terminal, run, process, top);
    print_unjoined_threads(terminal, run, process, top);
}

/* Whether a process deserves a full report besides the first. A shell or a wrapper does not. */
static bool matters_beside(const struct process *process, const struct process *first)
{
    return process->end.ending != ENDING_EXEC &&
           (process_uses_api(process) ||
            process->totals.peak_bytes - process->totals.inherited_bytes >
                first->totals.peak_bytes / 4);
}

static void list_processes(struct terminal *terminal, const struct run *run,
                           const process_list *processes, size_t shown)
{
    struct table table = {.alignments = "rrrrrll"};
    terminal_heading(terminal, "%s, with a combined peak of %s; --process NAME or PID picks one",
                     human_many(run->processes.count, "process image").text,
                     human_bytes(run->combined_peak_bytes).text);
    TABLE_ROW(&table, STYLE_FAINT, "pid", "peak", "allocations", "unfreed", "leaked", "ending",
              "command");
    for (size_t i = 0; i < shown; i++) {
        const struct process *process = processes->items[i];
        const struct checkpoint *exit = process_leak_checkpoint(process);
        AUTO_FREE char *pid = format_string("%u", process->facts.pid);
        AUTO_FREE char *command = describe_command(process);
        AUTO_FREE char *ending = describe_ending(process);
        TABLE_ROW(&table, STYLE_PLAIN, pid, human_bytes(process->totals.peak_bytes).text,
                  human_count(process->totals.allocations).text,
                  human_bytes(process->totals.live_bytes).text,
                  exit && !exit->error ? human_bytes(leaks_total(&exit->lost).bytes).text : "?",
                  ending, command);
    }
    table_print(&table, terminal);
    if (shown < processes->count)
        terminal_line(terminal, STYLE_FAINT, "  and %s more; --top 0 shows all",
                      human_count(processes->count - shown).text);
}

static void print_filter(struct terminal *terminal, const struct run *run, const filter *terms)
{
    ARRAY_EACH (term, terms)
        terminal_line(terminal, STYLE_WARNING, "Filter: --%s %s", filter_key_names[term->key],
                      term->text);
    if (terms->count)
        terminal_line(terminal, STYLE_FAINT,
                      "\"At peak\" is at the unfiltered peak. Checkpoints, leaks, mappings and RSS "
                      "are unfiltered.");
    if (run->dropped.max_bytes && filter_picks_blocks(terms))
        terminal_line(terminal, STYLE_WARNING,
                      "With a filter, counts and peaks are only of the time after those events.");
    else if (run->dropped.max_bytes)
        terminal_line(
            terminal, STYLE_FAINT,
            "Totals, peaks, call sites and live blocks are still those of the whole run.");
}

void report_text(struct terminal *terminal, const struct run *run,
                 const struct report_options *options)
{
    process_list processes = {0};
    ARRAY_EACH (process, &run->processes)
        if (process_matches(*process, options->process))
            array_push(&processes, *process);
    array_sort(&processes, processes_by_interest);
    print_gaps(terminal, run);
    print_filter(terminal, run, options->terms);

    size_t count = processes.count;
    if (count > 1)
        list_processes(terminal, run, &processes,
                       options->top ? MIN(count, PROCESSES_LISTED) : count);
    for (size_t i = 0; i < count; i++)
        if (!options->top || !i ||
            (i < PROCESSES_DETAILED && matters_beside(processes.items[i], processes.items[0])))
            print_process(terminal, run, processes.items[i], options);
    array_free(&processes);
}
