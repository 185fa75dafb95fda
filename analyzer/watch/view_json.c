#include "output/checkpoint_json.h"
#include "output/report.h"
#include "watch/view.h"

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
    const struct phase *phase = process_phase(process, process->current_phase);
    json_add_identity(object, process);
    json_put_bool(object, "estimated", process->sample_bytes);
    json_put_text(object, "phase", phase ? phase->path : NULL);
    json_put_number(object, "live_bytes", process->totals.live_bytes);
    json_put_number(object, "peak_bytes", process->totals.peak_bytes);
    json_put_number(object, "rss_bytes", process->totals.end_rss_bytes);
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
    for (size_t i = 0; i < view->running.count && (!view->top || i < view->top); i++)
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
        json_add_phase(line, process, event->phase);
        /* These are known only when the process ends. */
        json_object_object_del(line, "unfreed_bytes");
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
