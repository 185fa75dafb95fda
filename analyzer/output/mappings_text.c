/* The report's tables of address space outside the heap: mappings, and the stacks of threads that
 * were never joined. */
#include "output/heap_text.h"
#include "output/report.h"

enum {
    OWNERS_MAX = 8,
    NOTABLE_DIVISOR = 20, /* of the heap's peak */
    NOTABLE_FILE_BYTES = 1 << 20
};

bool has_notable_mappings(const struct process *process)
{
    return process->totals.peak_mapped_bytes > process->totals.peak_bytes / NOTABLE_DIVISOR;
}

static int by_mapped_peak(const void *first, const void *second)
{
    const struct owner *a = first, *b = second;
    return COMPARE(b->peak_mapped_bytes, a->peak_mapped_bytes) ?: strcmp(a->name, b->name);
}

static void add_owners(struct table *table, const struct process *process, bool all)
{
    ARRAY(struct owner) owners = {0};
    ARRAY_EACH (owner, &process->owners)
        if (owner->peak_mapped_bytes && process->owners.count > 1)
            array_push(&owners, *owner);
    array_sort(&owners, by_mapped_peak);
    owners.count = all ? owners.count : MIN(owners.count, OWNERS_MAX);
    ARRAY_EACH (owner, &owners) {
        TABLE_ROW(table, STYLE_PLAIN, human_bytes(owner->peak_mapped_bytes).text,
                  human_bytes(owner->mapped_bytes).text, "");
        table_cell(table, "owner %s", owner->name);
    }
    array_free(&owners);
}

/* `with_owners` is the process whose owners come first, or null. */
static void print_sites(struct terminal *terminal, const struct run *run,
                        const mapping_site_list *sites, const struct process *with_owners,
                        size_t top)
{
    size_t shown = shown_of(sites->count, top);
    struct table table = {.alignments = "rrrl"};
    TABLE_ROW(&table, STYLE_FAINT, "peak", "at the end", "calls", "mapped by");
    if (with_owners)
        add_owners(&table, with_owners, !top);
    for (const struct mapping_site *site = sites->items; site < sites->items + shown; site++) {
        TABLE_ROW(&table, STYLE_PLAIN, human_bytes(site->peak_bytes).text,
                  human_bytes(site->bytes).text, human_count(site->calls).text);
        table_stack(&table, run, site->stack, terminal->depth);
    }
    table_print(&table, terminal);
    terminal_more(terminal, sites->count - shown, "smaller site");
}

void print_mappings(struct terminal *terminal, const struct run *run, const struct process *process,
                    size_t top)
{
    const struct totals *totals = &process->totals;
    if (process->mapping_sites.count && (!top || has_notable_mappings(process))) {
        terminal_heading(terminal, "The program's own mappings: address space, in use or not");
        print_sites(terminal, run, &process->mapping_sites, process, top);
    }
    if (process->file_mapping_sites.count &&
        (!top || totals->peak_file_mapped_bytes >=
                     MAX(NOTABLE_FILE_BYTES, totals->peak_bytes / NOTABLE_DIVISOR))) {
        terminal_heading(terminal,
                         "Mappings of files and shared memory: address space, in use or not");
        print_sites(terminal, run, &process->file_mapping_sites, NULL, top);
    }
}

void print_unjoined_threads(struct terminal *terminal, const struct run *run,
                            const struct process *process, size_t top)
{
    size_t count = process->unjoined_sites.count, shown = shown_of(count, top);
    if (!count)
        return;
    struct table table = {.alignments = "rrl"};
    terminal_heading(terminal,
                     "Threads that ended and were never joined, whose stacks stay mapped");
    TABLE_ROW(&table, STYLE_FAINT, "stacks", "threads", "created by");
    for (size_t i = 0; i < shown; i++) {
        const struct unjoined_site *site = &process->unjoined_sites.items[i];
        TABLE_ROW(&table, STYLE_PLAIN, human_bytes(site->stack_bytes).text,
                  human_count(site->threads).text);
        table_stack(&table, run, site->stack, terminal->depth);
    }
    table_print(&table, terminal);
    terminal_more(terminal, count - shown, "smaller site");
}
