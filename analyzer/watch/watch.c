#include "watch/watch.h"

#include "base/now.h"
#include "output/heap_text.h"

/* The most by which a running program's events reach its trace late. */
#define LAG_NS UINT64_C(250000000)
#define REDRAW_NS UINT64_C(100000000)
#define CLEAR_SCREEN "\033[H\033[J"

static uint64_t rate(uint64_t count, uint64_t duration_ns)
{
    return duration_ns ? (uint64_t)MIN((__uint128_t)count * 1000000000 / duration_ns, UINT64_MAX)
                       : 0;
}

static void measure(struct watch *watch, uint64_t time_ns)
{
    struct view *view = &watch->view;
    struct amount allocated = watch->ended;
    view->running.count = view->live_bytes = 0;
    ARRAY_EACH (process, &watch->running) {
        const struct totals *totals = &(*process)->totals;
        if (!process_matches(*process, watch->process))
            continue;
        array_push(&view->running, *process);
        view->live_bytes += totals->live_bytes;
        amount_add(&allocated, (struct amount){totals->allocations, totals->allocated_bytes});
    }
    array_sort(&view->running, processes_by_interest);
    struct amount recent = amount_less(allocated, view->allocated);
    view->per_second = (struct amount){rate(recent.blocks, time_ns - view->time_ns),
                                       rate(recent.bytes, time_ns - view->time_ns)};
    view->allocated = allocated;
    view->time_ns = time_ns;
}

static void post_metrics(struct watch *watch, const struct process *process, uint64_t time_ns)
{
    struct otlp_request *request = collector_request(watch->collector, OTLP_METRICS);
    time_ns += watch->view.run->start_ns;
    otlp_add_point(request, process, TRACK_HEAP, NULL, time_ns,
                   (int64_t)process->totals.live_bytes);
    if (process->totals.end_rss_bytes)
        otlp_add_point(request, process, TRACK_RSS, NULL, time_ns,
                       (int64_t)process->totals.end_rss_bytes);
    ARRAY_EACH (owner, &process->owners)
        otlp_add_point(request, process, TRACK_OWNER, owner->name, time_ns,
                       (int64_t)owner->live_bytes);
    ARRAY_EACH (counter, &process->counters)
        otlp_add_point(request, process, TRACK_COUNTER, counter->name, time_ns, counter->value);
    otlp_add_totals(request, process, time_ns);
}

static void pass_on_warnings(struct watch *watch, const struct process *process)
{
    ARRAY_EACH (warning, &process->warnings)
        if (!(*map_slot(&watch->warned, (uintptr_t)*warning))++)
            watch->warn("%s", *warning);
}

static void draw(struct watch *watch)
{
    struct terminal terminal = terminal_open(watch->terminal.out);
    terminal.depth = watch->terminal.depth;
    fputs(CLEAR_SCREEN, terminal.out);
    view_text(&terminal, &watch->view);
    watch->drawn_at = now_ns();
}

static void show(struct watch *watch, uint64_t time_ns)
{
    measure(watch, time_ns);
    if (watch->form == FORM_JSON)
        json_print(watch->terminal.out, view_json(&watch->view), false);
    else if (watch->form == FORM_LINES)
        view_summary(&watch->terminal, &watch->view);
    else if (now_ns() - watch->drawn_at >= MIN(REDRAW_NS, watch->interval_ns / 2))
        draw(watch);
    fflush(watch->terminal.out);
    ARRAY_EACH (process, &watch->view.running) {
        pass_on_warnings(watch, *process);
        if (watch->collector)
            post_metrics(watch, *process, time_ns);
    }
    if (watch->collector)
        collector_send(watch->collector);
}

/* Intervals in which nothing happened, and which are already past, are shown as one. */
static void reach(struct watch *watch, uint64_t time_ns)
{
    uint64_t last = time_ns / watch->interval_ns * watch->interval_ns;
    if (last > watch->view.time_ns + watch->interval_ns)
        show(watch, watch->view.time_ns + watch->interval_ns);
    if (last > watch->view.time_ns)
        show(watch, last);
}

static void post_span(struct watch *watch, const struct replay_event *event)
{
    struct otlp_request *request = collector_request(watch->collector, OTLP_TRACES);
    uint64_t time_ns = watch->view.run->start_ns + event->time_ns;
    if (event->phase) {
        otlp_add_phase(request, event->process, event->phase, false);
    } else if (event->checkpoint) {
        otlp_add_checkpoint(request, event->process, event->checkpoint,
                            time_ns - MIN(time_ns, event->checkpoint->pause_ns));
    } else {
        otlp_add_process(request, event->process);
        post_metrics(watch, event->process, event->time_ns);
    }
}

static void announce(struct watch *watch, const struct replay_event *event)
{
    if (watch->form == FORM_JSON)
        json_print(watch->terminal.out, event_json(watch->view.run, event), false);
    else if (watch->form == FORM_LINES)
        event_text(&watch->terminal, event);
    if (watch->collector)
        post_span(watch, event);
}

static void end_process(struct watch *watch, const struct process *process, bool watched)
{
    const struct totals *totals = &process->totals;
    if (watched && watch->form == FORM_SCREEN && watch->running.count == 1) {
        measure(watch, MAX(watch->last_event_ns, watch->view.time_ns));
        draw(watch);
    }
    if (watched) {
        amount_add(&watch->ended, (struct amount){totals->allocations, totals->allocated_bytes});
        pass_on_warnings(watch, process);
    }
    for (size_t i = watch->running.count; i--;)
        if (watch->running.items[i] == process)
            watch->running.items[i] = watch->running.items[--watch->running.count];
}

/* What came before a keyframe is in the totals, but in no interval. */
static void catch_up(struct watch *watch, const struct replay_event *event)
{
    const struct totals *totals = &event->process->totals;
    watch->view.time_ns = event->time_ns;
    if (*event->state)
        return;
    *event->state = watch;
    struct amount earlier = {0};
    if (process_matches(event->process, watch->process))
        earlier = (struct amount){totals->allocations, totals->allocated_bytes};
    if (event->kind == EVENT_ENDED)
        amount_add(&watch->ended, earlier);
    else
        array_push(&watch->running, event->process);
    amount_add(&watch->view.allocated, earlier);
}

void watch_on_event(void *context, const struct replay_event *event)
{
    struct watch *watch = context;
    watch->last_event_ns = event->time_ns;
    if (event->is_from_keyframe) {
        catch_up(watch, event);
        return;
    }
    /* The intervals that ended before a process began are shown without it. */
    if (event->kind == EVENT_TIME || !*event->state)
        reach(watch, event->time_ns);
    if (!*event->state)
        array_push(&watch->running, event->process);
    *event->state = watch;
    if (event->kind != EVENT_PHASE_ENDED && event->kind != EVENT_CHECKPOINT &&
        event->kind != EVENT_ENDED)
        return;
    bool watched = process_matches(event->process, watch->process);
    if (watched)
        announce(watch, event);
    if (event->kind == EVENT_ENDED)
        end_process(watch, event->process, watched);
}

/* The run is on this machine, so its clock is ours. */
void watch_idle(void *context)
{
    struct watch *watch = context;
    uint64_t start_ns = watch->view.run->start_ns;
    if (watch->running.count && now_ns() > start_ns + LAG_NS)
        reach(watch, now_ns() - start_ns - LAG_NS);
    fflush(watch->terminal.out);
    if (watch->collector)
        collector_send(watch->collector);
}

void watch_finish(struct watch *watch)
{
    const struct run *run = watch->view.run;
    ARRAY_EACH (program, &run->dropped.programs)
        if (!watch->process)
            amount_add(&watch->ended,
                       (struct amount){program->allocations, program->allocated_bytes});
    if (watch->form == FORM_JSON) {
        json_object *line = new_line("end", watch->last_event_ns);
        json_put_bool(line, "complete", run_complete(run));
        json_put_texts(line, "incomplete_reasons", &run->gaps);
        json_put_number(line, "allocations", watch->ended.blocks);
        json_put_number(line, "allocated_bytes", watch->ended.bytes);
        json_put_number(line, "combined_peak_bytes", run->combined_peak_bytes);
        json_print(watch->terminal.out, line, false);
    } else {
        terminal_heading(&watch->terminal, "The run has ended after %s, with a peak of %s.",
                         human_time(watch->last_event_ns).text,
                         human_bytes(run->combined_peak_bytes).text);
        print_gaps(&watch->terminal, run);
    }
    fflush(watch->terminal.out);
    if (watch->collector)
        collector_close(watch->collector);
    array_free(&watch->running);
    array_free(&watch->view.running);
    map_free(&watch->warned);
}
