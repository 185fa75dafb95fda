#include "output/live_at_end.h"

#include "output/heap_text.h"
#include "query/ranking.h"

/* The innermost phase that was open, or null. */
static const char *last_path(const struct process *process)
{
    const struct phase *phase = process_phase(process, process->end_phase);
    return phase ? phase->path : NULL;
}

char *describe_live_at_end(const struct process *process)
{
    const struct totals *totals = &process->totals;
    const char *path = last_path(process);
    return format_string(
        "Live at the end: %s%s%s%s", process->sample_bytes ? "about " : "",
        describe_amount((struct amount){totals->live_blocks, totals->live_bytes}).text,
        path ? ", in phase " : "", path ?: "");
}

static void print_sites(struct terminal *terminal, const struct run *run,
                        const struct process *process, size_t top)
{
    site_list sites = sites_rank_live(process, top);
    struct table table = {.alignments = "rrrl"};
    uint64_t whole = process->totals.live_bytes, rest = whole;
    if (sites.count)
        TABLE_ROW(&table, STYLE_FAINT, "live", "share", "blocks", "allocated by");
    ARRAY_EACH (site, &sites) {
        struct amount live = site->tally.live;
        TABLE_ROW(&table, STYLE_PLAIN, human_bytes(live.bytes).text);
        table_cell(&table, "%.0f%%", 100 * (double)live.bytes / (double)MAX(whole, 1));
        TABLE_CELLS(&table, human_count(live.blocks).text);
        table_stack(&table, run, site->stack, terminal->depth);
        rest -= live.bytes;
    }
    table_print(&table, terminal);
    if (rest)
        terminal_line(terminal, STYLE_FAINT, "  and %s %s", human_bytes(rest).text,
                      process->totals.inherited_bytes ? "that is inherited, or from other sites"
                                                      : "from other sites");
    array_free(&sites);
}

void print_live_at_end(struct terminal *terminal, const struct run *run,
                       const struct process *process, size_t top, bool with_holders)
{
    if (!process_was_cut_short(process))
        return;
    AUTO_FREE char *live = describe_live_at_end(process);
    terminal_heading(terminal, "%s", live);
    if (!process->no_stacks)
        print_sites(terminal, run, process, top);
    const struct checkpoint *last = process_last_checkpoint(process);
    if (last && with_holders) {
        AUTO_FREE char *name = describe_checkpoint(process, last);
        uint64_t age_ns = time_between(last->stamp, process->last_stamp, process->ns_per_stamp);
        terminal_heading(terminal, "The last checkpoint, %s, was %s earlier, with %s live.", name,
                         human_time(age_ns).text, human_bytes(last->live.bytes).text);
        print_holders(terminal, run, process, last, !top);
    }
    terminal_heading(terminal, "Totals");
}

json_object *json_put_live_at_end(struct json_writer *writer, json_object *parent,
                                  const struct process *process, size_t top)
{
    if (!process_was_cut_short(process))
        return NULL;
    const struct totals *totals = &process->totals;
    const struct checkpoint *last = process_last_checkpoint(process);
    json_object *object = json_put_object(parent, "live_at_end");
    json_add_amount(object, "", (struct amount){totals->live_blocks, totals->live_bytes});
    json_put_text(object, "phase", last_path(process));
    json_put_owned(object, "checkpoint", last ? describe_checkpoint(process, last) : NULL);
    json_object *list = json_put_array(object, "sites");
    site_list sites = sites_rank_live(process, top);
    ARRAY_EACH (site, &sites) {
        json_object *item = json_put_object(list, NULL);
        json_add_amount(item, "", site->tally.live);
        json_add_stack(writer, item, site->stack);
    }
    array_free(&sites);
    return object;
}
