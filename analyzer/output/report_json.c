#include "base/text.h"
#include "output/heap_json.h"
#include "output/live_at_end.h"
#include "output/marks.h"
#include "output/report.h"
#include "query/ranking.h"

static json_object *sealed_if(bool sealed, json_object *value)
{
    return sealed ? json_sealed(value) : value;
}

static uint64_t microseconds(const struct process *process, uint64_t stamp)
{
    return process_time(process, stamp) / 1000;
}

static void add_short_lived(json_object *object, const struct process *process, uint64_t count)
{
    if (process_knows_short_lived(process))
        json_put_number(object, "short_lived", count);
    else
        json_put(object, "short_lived", NULL);
}

static void add_totals(json_object *object, const struct process *process)
{
    const struct phase *peak_phase = process_phase(process, process->peak_phase);
    json_add_figures(object, run_figures, process, &process->totals);
    add_short_lived(object, process, process->totals.short_lived);
    json_put_number(object, "peak_time_us", microseconds(process, process->peak_stamp));
    json_put_text(object, "peak_phase", peak_phase ? peak_phase->path : NULL);
}

void json_add_phase(json_object *object, struct share_reader *shares, const struct phase *phase)
{
    const struct process *process = shares->process;
    json_put_text(object, "path", phase->path);
    json_add_figures(object, phase_figures, process, phase);
    json_put_number(object, "start_us", microseconds(process, phase->start.stamp));
    json_put_bool(object, "finished", !phase->unfinished);
    if (phase->is_case)
        json_put_bool(object, "case", true);
    if (phase->is_skipped)
        json_put_bool(object, "skipped", true);
    if (phase->loop.iterations)
        json_put_number(object, "iterations", phase->loop.iterations);

    json_object *owners = json_put_object(object, "owners");
    const phase_owners *owner_shares = shares_owners(shares, phase);
    ARRAY_EACH (owner, owner_shares)
        json_add_figures(json_put_object(owners, owner->name), phase_owner_figures, process, owner);
    json_object *counters = json_put_object(object, "counters");
    const phase_counters *counter_shares = shares_counters(shares, phase);
    ARRAY_EACH (counter, counter_shares) {
        json_object *item = json_put_object(counters, counter->name);
        json_put_signed(item, "peak", counter->peak);
        json_put_signed(item, "end", counter->end);
    }
}

/* Each phase lists every owner that holds anything, so the list can dwarf the trace. */
struct phase_stream {
    struct json_stream stream;
    struct share_reader shares;
    size_t next;
};

static bool has_next_phase(struct phase_stream *phases)
{
    const struct process *process = phases->shares.process;
    while (phases->next < process->phases.count && process->phases.items[phases->next].merged.count)
        phases->next++;
    return phases->next < process->phases.count;
}

static json_object *next_phase(struct json_stream *stream)
{
    struct phase_stream *phases = (struct phase_stream *)stream;
    if (!has_next_phase(phases))
        return NULL;
    json_object *item = json_new_object();
    json_add_phase(item, &phases->shares, &phases->shares.process->phases.items[phases->next++]);
    return item;
}

static void free_phases(struct json_stream *stream)
{
    share_reader_free(&((struct phase_stream *)stream)->shares);
    free(stream);
}

static void add_phases(json_object *object, const struct process *process, bool streamed)
{
    struct phase_stream *phases = allocate(1, sizeof *phases);
    *phases = (struct phase_stream){{next_phase, free_phases}, .shares = share_reader_of(process)};
    if (streamed && has_next_phase(phases)) {
        json_put_stream(object, "phases", &phases->stream);
        return;
    }
    json_object *list = json_put_array(object, "phases");
    for (json_object *item; (item = next_phase(&phases->stream));)
        json_put(list, NULL, item);
    free_phases(&phases->stream);
}

static void add_dropped(json_object *object, const struct process *process)
{
    json_put_number(object, "threads", process->dropped_threads);
    json_put_number(object, "checkpoints", process->dropped_checkpoints);
    json_object *phases = json_put_array(object, "phases");
    ARRAY_EACH (phase, &process->phases) {
        if (!phase->merged.count)
            continue;
        json_object *item = json_put_object(phases, NULL);
        json_put_text(item, "path", phase->path);
        json_put_number(item, "occurrences", phase->merged.count);
        FIGURES_EACH (figure, phase_figures)
            if (figure_is_merged(figure))
                json_put_number(item, figure->name, figure_value(figure, process, phase));
    }
}

static void add_counters(json_object *counters, const struct process *process)
{
    ARRAY_EACH (counter, &process->counters) {
        json_object *object = json_put_object(counters, counter->name);
        json_put_signed(object, "last", counter->value);
        json_put_signed(object, "min", counter->min);
        json_put_signed(object, "max", counter->max);
    }
}

static json_object *thread_json(const struct process *process, const struct thread *thread)
{
    json_object *object = json_new_object();
    json_put_number(object, "tid", thread->tid);
    json_put_text(object, "name", thread->name);
    json_put_number(object, "start_us", microseconds(process, thread->start_stamp));
    if (thread->ended)
        json_put_number(object, "end_us", microseconds(process, thread->end_stamp));
    else
        json_put(object, "end_us", NULL);
    json_put_number(object, "allocations", thread->allocations);
    json_put_number(object, "allocated_bytes", thread->allocated_bytes);
    return object;
}

static void add_sites(struct json_writer *writer, json_object *list, const struct process *process,
                      size_t top)
{
    site_list sites = sites_rank(process, top);
    ARRAY_EACH (site, &sites) {
        json_object *object = json_put_object(list, NULL);
        json_add_site_figures(object, &site->tally);
        add_short_lived(object, process, site->tally.short_lived);
        json_add_stack(writer, object, site->stack);
    }
    array_free(&sites);
}

static void add_mapping_sites(struct json_writer *writer, json_object *list,
                              const mapping_site_list *sites, size_t top)
{
    for (size_t i = 0; i < shown_of(sites->count, top); i++) {
        const struct mapping_site *site = &sites->items[i];
        json_object *object = json_put_object(list, NULL);
        json_put_number(object, "calls", site->calls);
        json_put_number(object, "peak_mapped_bytes", site->peak_bytes);
        json_put_number(object, "mapped_bytes", site->bytes);
        json_add_stack(writer, object, site->stack);
    }
}

static void add_unjoined_sites(struct json_writer *writer, json_object *list,
                               const struct process *process, size_t top)
{
    for (size_t i = 0; i < shown_of(process->unjoined_sites.count, top); i++) {
        const struct unjoined_site *site = &process->unjoined_sites.items[i];
        json_object *object = json_put_object(list, NULL);
        json_put_number(object, "unjoined_threads", site->threads);
        json_put_number(object, "unjoined_stack_bytes", site->stack_bytes);
        json_add_stack(writer, object, site->stack);
    }
}

static json_object *timeline_json(const struct process *process)
{
    json_object *timeline = json_new_object();
    json_put_number(timeline, "interval_ns",
                    process_time(process, process->timeline.start + process->timeline.length));
    json_object *heap = json_put_array(timeline, "peak_bytes"),
                *rss = json_put_array(timeline, "rss_bytes");
    ARRAY_EACH (interval, &process->timeline.intervals) {
        json_put_number(heap, NULL, interval->peak_bytes);
        json_put_number(rss, NULL, interval->rss_bytes);
    }
    return timeline;
}

static void add_ending(json_object *object, const struct process *process)
{
    static const char *const endings[] = {
        [ENDING_EXIT] = "exit", [ENDING_EXEC] = "exec", [ENDING_DETACH] = "detach"};
    enum image_ending ending = process->end.ending;
    json_put_text(object, "started_by",
                  process_was_attached(process)         ? "attach"
                  : process->facts.flags & IMAGE_FORKED ? "fork"
                                                        : "exec");
    json_put_text(object, "ended_by",
                  process->signal              ? "signal"
                  : ending < COUNT_OF(endings) ? endings[ending]
                                               : NULL);
    if (process->oom_killed)
        json_put_bool(object, "oom_killed", true);
    if (process->meant_to_die)
        json_put_bool(object, "meant_to_die", true);
    if (process->signal)
        json_put_number(object, "signal", process->signal);
    else if (ending == ENDING_EXIT)
        json_put_number(object, "exit_status", process->end.exit_status);
}

static json_object *process_json(struct json_writer *writer, const struct process *process,
                                 const struct report_options *options, bool sealed)
{
    size_t top = options->top;
    json_object *object = json_new_object();
    json_add_identity(object, process);
    json_put_number(object, "parent_pid", process->facts.parent_pid);
    json_put_bool(object, "complete", process->complete);
    add_ending(object, process);
    json_put_text(object, "allocator", process->allocator);
    json_put_bool(object, "estimated", process->sample_bytes);
    json_put_number(object, "sample_bytes", process->sample_bytes);
    json_put_bool(object, "stacks", !process->no_stacks);
    json_put_texts(object, "warnings", &process->warnings);
    json_object *labels = json_put_object(object, "labels");
    ARRAY_EACH (label, &process->labels)
        json_put_text(labels, label->key, label->value);

    json_put_live_at_end(writer, object, process, top);
    add_totals(json_put_object(object, "totals"), process);
    json_add_owners(object, process);
    add_counters(json_put_object(object, "counters"), process);
    json_object *threads = json_put_array(object, "threads");
    ARRAY_EACH (thread, &process->threads)
        json_put(threads, NULL, sealed_if(sealed, thread_json(process, thread)));
    add_phases(object, process, sealed);
    if (writer->run->dropped.max_bytes)
        add_dropped(json_put_object(object, "dropped"), process);
    add_sites(writer, json_put_array(object, "sites"), process, top);
    add_mapping_sites(writer, json_put_array(object, "mapping_sites"), &process->mapping_sites,
                      top);
    add_mapping_sites(writer, json_put_array(object, "file_mapping_sites"),
                      &process->file_mapping_sites, top);
    add_unjoined_sites(writer, json_put_array(object, "unjoined_thread_sites"), process, top);
    json_put(object, "timeline", sealed_if(sealed, timeline_json(process)));

    json_object *checkpoints = json_put_array(object, "checkpoints");
    ARRAY_EACH (checkpoint, &process->checkpoints)
        if (!options->checkpoint || checkpoint_matches(checkpoint, options->checkpoint))
            json_add_checkpoint(writer, json_put_object(checkpoints, NULL), process, checkpoint);
    if (process->sample_bytes)
        json_put_marks(object, process);
    const struct checkpoint *exit = process_leak_checkpoint(process);
    if (exit && !exit->error) {
        json_object *leaks = json_put_object(object, "leaks");
        json_put_bool(leaks, "doubtful", checkpoint_in_doubt(exit));
        json_add_leaks(writer, leaks, exit, top);
    }
    return object;
}

json_object *report_process_json(const struct run *run, const struct process *process)
{
    CLEANUP(json_writer_free) struct json_writer writer = {.run = run};
    return process_json(&writer, process, &(struct report_options){.top = 1}, false);
}

void json_add_filter(json_object *object, const filter *terms)
{
    json_object *list = json_put_array(object, "filter");
    ARRAY_EACH (term, terms) {
        json_object *pair = json_put_array(list, NULL);
        AUTO_FREE char *text = text_from_bytes(term->text, strlen(term->text));
        json_put_text(pair, NULL, filter_key_names[term->key]);
        json_put_text(pair, NULL, text);
    }
}

json_object *report_json(const struct run *run, const struct report_options *options)
{
    CLEANUP(json_writer_free) struct json_writer writer = {.run = run};
    json_object *document = json_document(run);
    json_add_filter(document, options->terms);
    json_put_number(document, "combined_peak_bytes", run->combined_peak_bytes);
    json_object *processes = json_put_array(document, "processes");
    ARRAY_EACH (process, &run->processes)
        if (process_matches(*process, options->process))
            json_put(processes, NULL, process_json(&writer, *process, options, true));
    return document;
}
