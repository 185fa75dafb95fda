/* The report's section on the RSS of one checkpoint. */
#include "output/heap_text.h"
#include "output/report.h"
#include "output/resident_words.h"

enum {
    BAR_COLUMNS = 20,
    CELLS_IN_A_ROW = OCCUPANCY_CELLS / 3,
};

static void print_parts(struct terminal *terminal, const struct resident *resident)
{
    struct table table = {.alignments = "rrll"};
    for (enum resident_part part = 0; part < RESIDENT_PARTS; part++) {
        double share = (double)MIN(resident->parts[part], resident->total_bytes) /
                       (double)resident->total_bytes;
        char bar[BAR_COLUMNS * sizeof "█"] = "", *end = bar;
        for (int left = (int)(share * BAR_COLUMNS + 0.5); left; left--)
            end = stpcpy(end, "█");
        TABLE_ROW(&table, STYLE_PLAIN, human_bytes(resident->parts[part]).text);
        table_cell(&table, "%.0f%%", 100 * share);
        TABLE_CELLS(&table, part_words[part].title, bar);
    }
    table_print(&table, terminal);
}

static void print_occupancy(struct terminal *terminal, const struct occupancy *occupancy)
{
    terminal_heading(terminal,
                     "How full the heap's resident pages are, by address: each mark is %s",
                     human_bytes(occupancy->cell_bytes).text);
    for (size_t first = 0; first < occupancy->cell_count; first += CELLS_IN_A_ROW) {
        char row[CELLS_IN_A_ROW * sizeof "█"] = "", *end = row;
        for (size_t i = first; i < MIN(first + CELLS_IN_A_ROW, occupancy->cell_count); i++)
            end = stpcpy(end, occupancy->cells[i] ? chart_fills[occupancy->cells[i]] : "·");
        terminal_line(terminal, STYLE_CHART, "  %s", row);
    }
    const uint64_t *bytes = occupancy->bytes_by_step;
    terminal_line(
        terminal, STYLE_FAINT,
        "  · free %s    ▁▂ up to a quarter %s    ▃▄▅▆ more %s    ▇█ over three quarters %s",
        human_bytes(bytes[0]).text, human_bytes(bytes[1] + bytes[2]).text,
        human_bytes(bytes[3] + bytes[4] + bytes[5] + bytes[6]).text,
        human_bytes(bytes[7] + bytes[8]).text);
}

static void print_pinning_sites(struct terminal *terminal, const struct run *run,
                                const struct resident *resident)
{
    struct table table = {.alignments = "rrl"};
    terminal_heading(terminal, "Sites whose blocks pin the most free bytes");
    TABLE_ROW(&table, STYLE_FAINT, "pinned", "by", "allocated by");
    ARRAY_EACH (site, &resident->pinning_sites) {
        TABLE_ROW(&table, STYLE_PLAIN, human_bytes(site->pinned_bytes).text,
                  describe_amount(site->amount).text);
        table_stack(&table, run, site->stack, terminal->depth);
    }
    table_print(&table, terminal);
    AUTO_FREE char *topmost = describe_topmost_site(run, resident);
    if (topmost)
        terminal_line(terminal, STYLE_PLAIN, "  %s.", topmost);
}

void print_resident(struct terminal *terminal, const struct run *run, const struct process *process,
                    const char *wanted, bool all)
{
    const struct checkpoint *checkpoint = process_resident_checkpoint(process, wanted);
    if (!checkpoint ||
        (!all && !wanted && resident_excess_bytes(&checkpoint->resident) < RESIDENT_NOTABLE_BYTES))
        return;
    const struct resident *resident = &checkpoint->resident;
    AUTO_FREE char *name = describe_checkpoint(process, checkpoint);
    AUTO_FREE char *unexplained = describe_unexplained(process, resident);
    terminal_heading(terminal, "Resident memory at %s: %s", name,
                     human_bytes(resident->total_bytes).text);
    print_parts(terminal, resident);
    if (unexplained)
        terminal_line(terminal, STYLE_WARNING, "  Note: %s.", unexplained);
    ARRAY_EACH (remedy, &resident->remedies) {
        AUTO_FREE char *advice = describe_remedy(run, remedy);
        terminal_line(terminal, STYLE_GOOD, "  To lower it, %s.", advice);
    }
    if (!all && !wanted && resident_free_bytes(resident) < RESIDENT_NOTABLE_BYTES / 2)
        return;
    if (resident->occupancy.cell_count)
        print_occupancy(terminal, &resident->occupancy);
    if (resident->pinning_sites.count)
        print_pinning_sites(terminal, run, resident);
}
