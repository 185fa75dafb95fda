#include "watch/view.h"

#include "output/heap_json.h"
#include "output/heap_text.h"
#include "output/report.h"
#include "query/ranking.h"

typedef ARRAY(struct owner) owner_list;

static int by_live_bytes(const void *first, const void *second)
{
    const struct owner *a = first, *b = second;
    return COMPARE(b->live_bytes, a->live_bytes) ?: strcmp(a->name, b->name);
}

/* The largest by live bytes. The list is the caller's to free. */
static owner_list view_owners(const struct view *view, const struct process *process)
{
    owner_list owners = {0};
    ARRAY_EACH (owner, &process->owners)
        if (owner->live_bytes)
            array_push(&owners, *owner);
    array_sort(&owners, by_live_bytes);
    owners.count = shown_of(owners.count, view->top);
    return owners;
}

static const char *caveat(const struct process *process)
{
    return process && process->sample_bytes ? " (estimated)" : "";
}

void view_summary(struct terminal *terminal, const struct view *view)
{
    const struct process *first = view->running.count ? view->running.items[0] : NULL;
    const char *phase = first ? process_current_path(first) : NULL;
    terminal_line(terminal, STYLE_STRONG, "%8s  %s live; %s and %s a second%s%s%s",
                  human_time(view->time_ns).text, human_bytes(view->live_bytes).text,
                  human_many(view->per_second.blocks, "allocation").text,
                  human_bytes(view->per_second.bytes).text, caveat(first), phase ? "; in " : "",
                  phase ?: "");
}

static void print_processes(struct terminal *terminal, const struct view *view)
{
    struct table table = {.alignments = "rrrrll"};
    terminal_heading(terminal, "%s", human_many(view->running.count, "running process").text);
    TABLE_ROW(&table, STYLE_FAINT, "pid", "live", "peak", "RSS", "phase", "command");
    for (size_t i = 0; i < shown_of(view->running.count, view->top); i++) {
        const struct process *process = view->running.items[i];
        AUTO_FREE char *pid = format_string("%u", process->facts.pid);
        AUTO_FREE char *command = describe_command(process);
        TABLE_ROW(&table, STYLE_PLAIN, pid, human_bytes(process->totals.live_bytes).text,
                  human_bytes(process->totals.peak_bytes).text,
                  process->totals.end_rss_bytes ? human_bytes(process->totals.end_rss_bytes).text
                                                : "unknown",
                  process_current_path(process) ?: NO_PHASE, command);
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

json_object *new_line(const char *type, uint64_t time_ns)
{
    json_object *line = json_new_object();
    json_put_text(line, "type", type);
    json_put_number(line, "time_us", time_ns / 1000);
    return line;
}

static void add_process(struct json_writer *writer, json_object *object, const struct view *view,
                        const struct process *process)
{
    json_add_identity(object, process);
    json_put_bool(object, "estimated", process->sample_bytes);
    json_put_text(object, "phase", process_current_path(process));
    json_put_number(object, "live_bytes", process->totals.live_bytes);
    json_put_number(object, "peak_bytes", process->totals.peak_bytes);
    json_put_number(object, "rss_bytes", process->totals.end_rss_bytes);
    if (!process->totals.end_rss_bytes)
        json_put_text(json_put_array(object, UNKNOWN_KEY), NULL, "rss_bytes");
    json_object *counters = json_put_object(object, "counters");
    ARRAY_EACH (counter, &process->counters)
        json_put_signed(counters, counter->name, counter->value);

    owner_list owners = view_owners(view, process);
    json_object *by_name = json_put_object(object, "owners");
    ARRAY_EACH (owner, &owners)
        json_put_number(json_put_object(by_name, owner->name), "live_bytes", owner->live_bytes);
    array_free(&owners);

    site_list sites = sites_rank_live(process, view->top);
    json_object *list = json_put_array(object, "sites");
    ARRAY_EACH (site, &sites) {
        json_object *item = json_put_object(list, NULL);
        json_put_number(item, "live_bytes", site->tally.live.bytes);
        json_put_number(item, "allocations", site->tally.allocated.blocks);
        json_put_number(item, "allocated_bytes", site->tally.allocated.bytes);
        json_add_stack(writer, item, site->stack);
    }
    array_free(&sites);
}

json_object *view_json(const struct view *view)
{
    CLEANUP(json_writer_free) struct json_writer writer = {.run = view->run};
    json_object *line = new_line("interval", view->time_ns);
    json_put_number(line, "live_bytes", view->live_bytes);
    json_put_number(line, "allocations", view->allocated.blocks);
    json_put_number(line, "allocated_bytes", view->allocated.bytes);
    json_put_number(line, "allocations_per_second", view->per_second.blocks);
    json_put_number(line, "allocated_bytes_per_second", view->per_second.bytes);
    json_object *processes = json_put_array(line, "processes");
    for (size_t i = 0; i < shown_of(view->running.count, view->top); i++)
        add_process(&writer, json_put_object(processes, NULL), view, view->running.items[i]);
    return line;
}

json_object *event_json(const struct run *run, const struct replay_event *event)
{
    CLEANUP(json_writer_free) struct json_writer writer = {.run = run};
    const struct process *process = event->process;
    json_object *line = new_line(event->phase        ? "phase"
                                 : event->checkpoint ? "checkpoint"
                                                     : "process",
                                 event->time_ns);
    json_add_identity(line, process);
    json_put_bool(line, "estimated", process->sample_bytes);
    if (event->phase) {
        CLEANUP(share_reader_free) struct share_reader shares = share_reader_of_latest(process);
        json_add_phase(line, &shares, event->phase);
        /* These are known only when the process ends. */
        json_object_object_del(line, "unfreed_bytes");
        json_object_object_del(line, "leaked_bytes");
        uint64_t start_ns = event->phase->start.time_ns;
        json_put_number(line, "start_us", (start_ns - MIN(start_ns, run->start_ns)) / 1000);
    } else if (event->checkpoint) {
        json_add_checkpoint(&writer, line, process, event->checkpoint);
        json_object_object_del(line, "difference");
        json_put_number(line, "time_us", event->time_ns / 1000);
    } else {
        json_add_figures(json_put_object(line, "totals"), run_figures, process, &process->totals);
    }
    return line;
}
