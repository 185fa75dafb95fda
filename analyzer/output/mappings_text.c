#include "output/mappings_text.h"

enum {
    NOTABLE_DIVISOR = 20,
    OWNERS_MAX = 8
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

void print_mappings(struct terminal *terminal, const struct run *run, const struct process *process,
                    size_t top)
{
    size_t count = process->mapping_sites.count, shown = top ? MIN(top, count) : count;
    if (!count || (top && !has_notable_mappings(process)))
        return;
    struct table table = {.alignments = "rrrl"};
    terminal_heading(terminal, "The program's own mappings: address space, in use or not");
    TABLE_ROW(&table, STYLE_FAINT, "peak", "at the end", "calls", "mapped by");
    add_owners(&table, process, !top);
    for (size_t i = 0; i < shown; i++) {
        const struct mapping_site *site = &process->mapping_sites.items[i];
        TABLE_ROW(&table, STYLE_PLAIN, human_bytes(site->peak_bytes).text,
                  human_bytes(site->bytes).text, human_count(site->calls).text);
        table_stack(&table, run, site->stack, terminal->depth);
    }
    table_print(&table, terminal);
    if (shown < count)
        terminal_line(terminal, STYLE_FAINT, "  and %s",
                      human_many(count - shown, "smaller site").text);
}
