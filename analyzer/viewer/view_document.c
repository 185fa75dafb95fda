#include <inttypes.h>

#include "model/user_frame.h"
#include "output/heap_json.h"
#include "output/report.h"
#include "output/words.h"
#include "query/series.h"
#include "viewer/code_document.h"

static void add_shares(json_object *object, const struct tally *tally)
{
    json_add_site_figures(object, tally);
    json_put_number(object, "temporary", tally->short_lived); /* this key is in saved URLs */
}

static void add_group(json_object *list, const char *name, const struct keyed_tally *group)
{
    AUTO_FREE char *number = format_string("%" PRIu64, group->key);
    json_object *object = json_put_object(list, NULL);
    json_put_text(object, "name", name ?: number);
    add_shares(object, &group->tally);
}

static void add_groups(json_object *document, const struct history *history,
                       const struct breakdown *breakdown)
{
    json_object *sites = json_put_object(document, "sites");
    const struct keyed_tally *site = breakdown->sites.list.items;
    size_t count = breakdown->sites.list.count;
    json_put_column(sites, "stack", i, count, site[i].key);
    json_put_column(sites, "allocations", i, count, site[i].tally.allocated.blocks);
    json_put_column(sites, "allocated_bytes", i, count, site[i].tally.allocated.bytes);
    json_put_column(sites, "bytes_at_peak", i, count, site[i].tally.at_peak.bytes);
    json_put_column(sites, "unfreed_bytes", i, count, site[i].tally.live.bytes);
    json_put_column(sites, "temporary", i, count, site[i].tally.short_lived);

    json_object *phases = json_put_array(document, "phases"),
                *owners = json_put_array(document, "owners"),
                *threads = json_put_array(document, "threads"),
                *processes = json_put_array(document, "processes");
    ARRAY_EACH (group, &breakdown->phases.list)
        add_group(phases, names_text(&breakdown->paths, group->key), group);
    ARRAY_EACH (group, &breakdown->owners.list)
        add_group(owners, history->owners.list.items[group->key], group);
    ARRAY_EACH (group, &breakdown->threads.list)
        add_group(threads, NULL, group);
    ARRAY_EACH (group, &breakdown->processes.list) {
        AUTO_FREE char *key = run_process_key(history->run, history->processes.items[group->key]);
        add_group(processes, key, group);
    }
}

static void add_sizes(json_object *list, const struct breakdown *breakdown)
{
    size_t first = 0, end = SIZE_CLASSES;
    while (end && !breakdown->sizes[end - 1].blocks)
        end--;
    while (first < end && !breakdown->sizes[first].blocks)
        first++;
    for (size_t bits = first; bits < end; bits++) {
        json_object *object = json_put_object(list, NULL);
        json_put_number(object, "min_bytes", bits ? (UINT64_C(1) << (bits - 1)) + 1 : 0);
        json_put_number(object, "max_bytes", UINT64_C(1) << bits);
        json_put_number(object, "allocations", breakdown->sizes[bits].blocks);
        json_put_number(object, "allocated_bytes", breakdown->sizes[bits].bytes);
    }
}

static void add_timeline(json_object *object, const struct series *series)
{
    json_put_number(object, "start_ns", series->window.low);
    json_put_number(object, "end_ns", series->window.high);
    json_put_column(object, "total_bytes", i, SERIES_POINTS, series->total_bytes[i]);
    json_put_column(object, "selected_bytes", i, SERIES_POINTS, series->selected_bytes[i]);
    json_put_column(object, "rss_bytes", i, SERIES_POINTS, series->rss_bytes[i]);
    json_object *owners = json_put_array(object, "owners"),
                *phases = json_put_array(object, "phases");
    for (const struct layer *layer = series->layers; layer < series->layers + series->layer_count;
         layer++) {
        json_object *item = json_put_object(owners, NULL);
        json_put_text(item, "name", layer->owner);
        json_put_column(item, "bytes", i, SERIES_POINTS, layer->bytes[i]);
    }
    ARRAY_EACH (band, &series->bands) {
        json_object *item = json_put_object(phases, NULL);
        json_put_text(item, "path", band->path);
        json_put_text(item, "name", band->name);
        json_put_number(item, "depth", band->depth);
        json_put_number(item, "pid", band->pid);
        json_put_number(item, "start_ns", band->start_ns);
        json_put_number(item, "end_ns", band->end_ns);
        json_put_number(item, "last_ns", band->last_ns);
        json_put_number(item, "count", band->count);
        json_put_bool(item, "unfinished", band->unfinished);
    }
}

static void add_fullest_moments(json_object *object, const struct series *series)
{
    json_put_column(object, "time_ns", i, SERIES_POINTS, series->fullest[i].time_ns);
    json_put_column(object, "changes", i, SERIES_POINTS, series->fullest[i].changes);
}

/* The key is left out if the filter takes them all. */
static void add_chosen_processes(json_object *document, const struct selection *selection)
{
    const struct history *history = selection->history;
    if (!memchr(selection->processes, false, history->processes.count))
        return;
    json_object *list = json_put_array(document, "chosen_processes");
    for (size_t i = 0; i < history->processes.count; i++)
        if (selection->processes[i])
            json_put_owned(list, NULL, run_process_key(history->run, history->processes.items[i]));
}

json_object *selection_document(struct selection *selection, struct range window, bool moments)
{
    bool when_live = moments && selection_measure_when_live(selection);
    const struct history *history = selection->history;
    CLEANUP(breakdown_free) struct breakdown breakdown;
    breakdown_make(&breakdown, selection);
    CLEANUP(series_free) struct series *series = series_new(selection, &breakdown, window);

    json_object *document = json_new_object(), *peak = json_put_object(document, "peak");
    json_add_filter(document, selection->terms);
    json_put_number(peak, "time_ns", history_time_after(history, selection->peak_tick));
    json_put_number(peak, "bytes", selection->peak.bytes);
    add_shares(json_put_object(document, "totals"), &breakdown.total);
    add_groups(document, history, &breakdown);
    add_sizes(json_put_array(document, "sizes"), &breakdown);
    add_hidden(document, &history->run->stacks, selection->terms, &breakdown);
    add_chosen_processes(document, selection);
    json_object *timeline = json_put_object(document, "timeline");
    add_timeline(timeline, series);
    if (when_live)
        json_put_bool(document, "when_live", true);
    if (moments)
        add_fullest_moments(json_put_object(timeline, "fullest"), series);
    return document;
}

json_object *view_document(const struct history *history, const filter *terms, struct range window,
                           bool moments, struct error *error)
{
    CLEANUP(selection_free) struct selection selection;
    if (selection_make(&selection, history, terms, error) < 0)
        return NULL;
    return selection_document(&selection, window, moments);
}
