#include "output/heap_text.h"
#include "watch/view.h"

static int by_live_bytes(const void *first, const void *second)
{
    const struct owner *a = first, *b = second;
    return COMPARE(b->live_bytes, a->live_bytes) ?: strcmp(a->name, b->name);
}

owner_list view_owners(const struct view *view, const struct process *process)
{
    owner_list owners = {0};
    ARRAY_EACH (owner, &process->owners)
        if (owner->live_bytes)
            array_push(&owners, *owner);
    array_sort(&owners, by_live_bytes);
    owners.count = view->top ? MIN(view->top, owners.count) : owners.count;
    return owners;
}

static const char *phase_of(const struct process *process)
{
    return process->current_phase ? process_phase(process, process->current_phase)->path : NO_PHASE;
}

static const char *caveat(const struct process *process)
{
    return process && process->sample_bytes ? " (estimated)" : "";
}

void view_summary(struct terminal *terminal, const struct view *view)
{
    const struct process *first = view->running.count ? view->running.items[0] : NULL;
    bool in_phase = first && first->current_phase;
    terminal_line(terminal, STYLE_STRONG, "%8s  %s live; %s and %s a second%s%s%s",
                  human_time(view->time_ns).text, human_bytes(view->live_bytes).text,
                  human_many(view->per_second.blocks, "allocation").text,
                  human_bytes(view->per_second.bytes).text, caveat(first), in_phase ? "; in " : "",
                  in_phase ? phase_of(first) : "");
}

static void print_processes(struct terminal *terminal, const struct view *view)
{
    struct table table = {.alignments = "rrrrll"};
    terminal_heading(terminal, "%s", human_many(view->running.count, "running process").text);
    TABLE_ROW(&table, STYLE_FAINT, "pid", "live", "peak", "RSS", "phase", "command");
    for (size_t i = 0; i < view->running.count && (!view->top || i < view->top); i++) {
        const struct process *process = view->running.items[i];
        AUTO_FREE char *pid = format_string("%u", process->facts.pid);
        AUTO_FREE char *command = describe_command(process);
        TABLE_ROW(&table, STYLE_PLAIN, pid, human_bytes(process->totals.live_bytes).text,
                  human_bytes(process->totals.peak_bytes).text,
                  human_bytes(process->totals.end_rss_bytes).text, phase_of(process), command);
    }
    table_print(&table, terminal);
}

void view_text(struct terminal *terminal, const struct view *view)
{
    view_summary(terminal, view);
    if (!view->running.count)
        return;
    print_processes(terminal, view);

    const struct process *process = view->running.items[0];
    struct table table = {.alignments = "rl"};
    owner_list owners = view_owners(view, process);
    if (process->owners.count > 1) {
        terminal_heading(terminal, "Owners in %s", process_name(process));
        ARRAY_EACH (owner, &owners)
            TABLE_ROW(&table, STYLE_PLAIN, human_bytes(owner->live_bytes).text, owner->name);
        table_print(&table, terminal);
    }
    array_free(&owners);

    site_list sites = sites_rank_live(process, view->top);
    table.alignments = "rrl";
    terminal_heading(terminal, "Call sites in %s", process_name(process));
    TABLE_ROW(&table, STYLE_FAINT, "live", "allocations", "allocated by");
    ARRAY_EACH (site, &sites) {
        TABLE_ROW(&table, STYLE_PLAIN, human_bytes(site->tally.live.bytes).text,
                  human_count(site->tally.allocated.blocks).text);
        table_stack(&table, view->run, site->stack, terminal->depth);
    }
    table_print(&table, terminal);
    array_free(&sites);
}

void event_text(struct terminal *terminal, const struct replay_event *event)
{
    struct words time = human_time(event->time_ns);
    if (event->phase)
        terminal_line(terminal, STYLE_PLAIN, "%8s  phase %s ended: peak %s, retained %s%s",
                      time.text, event->phase->path, human_bytes(event->phase->peak_bytes).text,
                      human_bytes(event->phase->retained_bytes).text, caveat(event->process));
    else if (event->checkpoint)
        terminal_line(terminal, STYLE_PLAIN, "%8s  checkpoint %s: %s live, %s unreachable",
                      time.text, event->checkpoint->name,
                      human_bytes(event->checkpoint->live.bytes).text,
                      human_bytes(event->checkpoint->unreachable.bytes).text);
    else
        terminal_line(terminal, STYLE_PLAIN, "%8s  %s (pid %u) ended: peak %s%s", time.text,
                      process_name(event->process), event->process->facts.pid,
                      human_bytes(event->process->totals.peak_bytes).text, caveat(event->process));
}
