#include "output/marks.h"

#include "output/heap_text.h"

static uint64_t margin_of(const struct process *process, const struct mark *mark)
{
    bool is_empty = mark->kind == MARK_START && !(process->facts.flags & IMAGE_FORKED);
    return is_empty ? 0 : estimate_margin(mark->live.variance, process->sample_bytes);
}

void print_marks(struct terminal *terminal, const struct process *process, bool all)
{
    const struct marks *marks = &process->marks;
    if (marks->count <= 2) /* just the start and the end */
        return;
    struct table table = {.alignments = "lrrr"};
    terminal_heading(terminal, "Marks; `heapsake diff` estimates the growth between two");
    TABLE_ROW(&table, STYLE_FAINT, "mark", "at", "live", "margin");
    ARRAY_EACH (mark, &marks->list) {
        if (!all && mark != marks_last_of_name(marks, mark))
            continue;
        AUTO_FREE char *name = describe_mark(process, mark);
        TABLE_ROW(&table, STYLE_PLAIN, name, human_time(process_time(process, mark->stamp)).text);
        table_cell(&table, "~%s", human_bytes(mark->live.amount.bytes).text);
        table_cell(&table, "±%s", human_bytes(margin_of(process, mark)).text);
    }
    size_t shown = table.rows.count - 1;
    table_print(&table, terminal);
    if (shown < marks->list.count)
        terminal_line(terminal, STYLE_FAINT, "  and %s more; --top 0 shows %s",
                      human_count(marks->count - shown).text,
                      marks->list.count < marks->count ? "a selection" : "all");
    else
        terminal_more(terminal, marks->count - shown, "mark");
}

void json_put_marks(json_object *parent, const struct process *process)
{
    json_put_number(parent, "mark_count", process->marks.count);
    json_object *list = json_put_array(parent, "marks");
    ARRAY_EACH (mark, &process->marks.list) {
        json_object *object = json_put_object(list, NULL);
        json_put_text(object, "name", mark->name);
        json_put_number(object, "occurrence", mark->occurrence);
        json_put_number(object, "time_us", process_time(process, mark->stamp) / 1000);
        json_add_amount(object, "live_", mark->live.amount);
        json_put_number(object, "margin_bytes", margin_of(process, mark));
    }
}

static const char *sign_of(int64_t number)
{
    return number < 0 ? "-" : "+";
}

static void print_sites(struct terminal *terminal, const struct run *run,
                        const struct changes *changes, size_t top)
{
    size_t shown = shown_of(changes->sites.count, top);
    if (!shown || !change_is_clear(changes->sites.items))
        terminal_heading(terminal, "No call site changed by more than its margin. A smaller "
                                   "--sample, or marks further apart, would show more.");
    if (!shown)
        return;
    struct table table = {.alignments = "rrlrrl"};
    terminal_heading(terminal, "Estimated growth, by call site");
    TABLE_ROW(&table, STYLE_FAINT, "growth", "margin", "", "blocks", "live", "allocated by");
    for (const struct change *site = changes->sites.items; site < changes->sites.items + shown;
         site++) {
        array_add(&table.rows)->style = STYLE_PLAIN;
        table_cell(&table, "%s%s", sign_of(site->bytes), human_bytes(llabs(site->bytes)).text);
        table_cell(&table, "±%s", human_bytes(site->margin).text);
        TABLE_CELLS(&table, !change_is_clear(site) ? "unclear"
                            : site->bytes < 0      ? "shrank"
                                                   : "grew");
        table_cell(&table, "~%s%s", sign_of(site->blocks), human_count(llabs(site->blocks)).text);
        table_cell(&table, "~%s", human_bytes(change_bytes_after(site)).text);
        table_stack(&table, run, site->stack, terminal->depth);
    }
    table_print(&table, terminal);
    terminal_left_out(terminal, changes->sites.count - shown, "site");
}

void print_changes(struct terminal *terminal, const struct run *run, const struct process *process,
                   const struct changes *changes, size_t top)
{
    const struct change *total = &changes->total;
    const struct mark *first = changes->marks.from, *second = changes->marks.to;
    AUTO_FREE char *from = describe_mark(process, first);
    AUTO_FREE char *to = describe_mark(process, second);
    AUTO_FREE char *sampling = describe_sampling(process);
    terminal_heading(
        terminal, "From %s to %s, %s later, the heap went from about %s to about %s: %s%s ±%s.",
        from, to, human_time(time_between(first->stamp, second->stamp, process->ns_per_stamp)).text,
        human_bytes(total->before.amount.bytes).text, human_bytes(change_bytes_after(total)).text,
        sign_of(total->bytes), human_bytes(llabs(total->bytes)).text,
        human_bytes(total->margin).text);
    terminal_line(terminal, STYLE_WARNING, "%s.", sampling);
    terminal_line(terminal, STYLE_FAINT,
                  "The truth is within a margin about 19 times in 20. A site that grew by less "
                  "than %s may have no sample.",
                  human_bytes(3 * process->sample_bytes).text);
    if (!process->no_stacks)
        print_sites(terminal, run, changes, top);
}

static void add_change(json_object *object, const struct change *change)
{
    json_put_signed(object, "growth_bytes", change->bytes);
    json_put_signed(object, "growth_blocks", change->blocks);
    json_put_number(object, "margin_bytes", change->margin);
    json_put_number(object, "from_bytes", change->before.amount.bytes);
    json_put_number(object, "to_bytes", change_bytes_after(change));
}

void json_add_changes(struct json_writer *writer, json_object *object,
                      const struct changes *changes, size_t top)
{
    json_put_text(object, "from", changes->marks.from->name);
    json_put_text(object, "to", changes->marks.to->name);
    json_put_bool(object, "estimated", true);
    add_change(object, &changes->total);
    json_object *sites = json_put_array(object, "sites");
    for (size_t i = 0; i < shown_of(changes->sites.count, top); i++) {
        json_object *site = json_put_object(sites, NULL);
        add_change(site, &changes->sites.items[i]);
        json_add_stack(writer, site, changes->sites.items[i].stack);
    }
}
