#include "query/history.h"

#include "base/relay.h"
#include "format/hash.h"
#include "query/span_writer.h"

struct listener {
    struct history *history;
    struct relay relay;
    struct map lineage_index;
    ARRAY(struct recent_lineage) recent; /* by stack */
    size_t span_count;
};

struct recent_lineage {
    const char *owner, *phase;
    uint32_t process, thread_number, sample_size;
    uint32_t lineage, thread;
};

static uint32_t name_index(struct history_names *names, const char *name)
{
    const char **item = array_keyed(&names->list, &names->index, (uintptr_t)name);
    *item = name;
    return item - names->list.items;
}

static uint32_t thread_index(struct history *history, uint32_t process,
                             const struct replay_event *event)
{
    struct history_thread *thread =
        array_keyed(&history->threads, &history->thread_index, map_pair(process, event->thread));
    thread->process = process;
    thread->tid = event->tid;
    return thread - history->threads.items;
}

static uint32_t lineage_index(struct listener *listener, struct lineage lineage)
{
    struct history *history = listener->history;
    struct lineage *known = array_keyed(&history->lineages, &listener->lineage_index,
                                        hash_bytes(0, &lineage, sizeof lineage));
    *known = lineage;
    return known - history->lineages.items;
}

static const struct recent_lineage *lineage_of_new(struct listener *listener, uint32_t process,
                                                   const struct replay_event *event)
{
    struct history *history = listener->history;
    const struct origin *origin = &event->origin;
    struct recent_lineage *recent = array_at(&listener->recent, origin->stack);
    uint32_t sample_size = event->sample_size <= UINT32_MAX ? event->sample_size : 0;
    if (recent->owner == origin->owner && recent->phase == origin->phase &&
        recent->process == process && recent->thread_number == event->thread &&
        recent->sample_size == sample_size)
        return recent;
    static const char no_phase[] = NO_PHASE;
    struct lineage lineage = {origin->stack,
                              process,
                              thread_index(history, process, event),
                              name_index(&history->owners, origin->owner),
                              name_index(&history->phases, origin->phase ?: no_phase),
                              sample_size};
    *recent =
        (struct recent_lineage){origin->owner, origin->phase, process,
                                event->thread, sample_size,   lineage_index(listener, lineage),
                                lineage.thread};
    return recent;
}

static void on_block_event(struct listener *listener, uint32_t process,
                           const struct replay_event *event)
{
    struct entry *entry = relay_next(&listener->relay);
    *entry = (struct entry){event->address,
                            event->stamp,
                            event->amount.bytes,
                            event->slot,
                            .blocks = event->amount.blocks,
                            .process = process,
                            .happening = BLOCK_FREED};
    if (event->kind == EVENT_FREED)
        return;
    listener->span_count++;
    if (event->kind == EVENT_ALLOCATED || event->inheriting) {
        const struct recent_lineage *recent = lineage_of_new(listener, process, event);
        entry->happening = event->inheriting ? BLOCK_INHERITED : BLOCK_BORN;
        entry->lineage = recent->lineage;
        entry->thread = recent->thread;
    } else {
        entry->happening = BLOCK_CHANGED;
        entry->lineage = name_index(&listener->history->owners, event->origin.owner);
        entry->bytes = event->amount.blocks          ? 0
                       : event->kind == EVENT_GAINED ? entry->bytes
                                                     : -entry->bytes;
    }
}

static void on_event(void *context, const struct replay_event *event)
{
    struct listener *listener = context;
    struct history *history = listener->history;
    if (!*event->state) {
        array_push(&history->processes, event->process);
        *event->state = (void *)history->processes.count;
    }
    uint32_t process = (uintptr_t)*event->state - 1;
    /* A change of owner is told twice, as a going and a coming. */
    bool repeats = event->kind == EVENT_GAVE_UP && event->amount.blocks;
    if (event->kind <= EVENT_GAVE_UP && !repeats && listener->span_count <= HISTORY_SPANS_MAX)
        on_block_event(listener, process, event);
    if (event->kind == EVENT_RSS || event->kind == EVENT_ENDED)
        array_push(&history->rss, {event->stamp, event->rss_bytes, process});
    if (event->kind == EVENT_ENDED)
        *(struct entry *)relay_next(&listener->relay) =
            (struct entry){.stamp = event->stamp, .process = process, .happening = PROCESS_ENDED};
}

static void complete_lineages(struct listener *listener, const struct span_writer *writer)
{
    struct history *history = listener->history;
    ARRAY_EACH (index, &writer->continuing) {
        struct span *span = &history->spans.items[*index];
        struct lineage lineage = history->lineages.items[span_first(history, span)->lineage];
        lineage.owner = span->lineage;
        span->lineage = lineage_index(listener, lineage);
    }
}

int history_load(struct history *history, struct run *run, const char *path,
                 struct replay_options options, struct error *error)
{
    *history = (struct history){.run = run};
    CLEANUP(span_writer_free) struct span_writer writer = {.history = history};
    struct listener listener = {
        history, .relay = {sizeof(struct entry), span_writer_write, .context = &writer}};
    options.observer = &(struct observer){on_event, &listener, .wants_blocks = true};
    relay_start(&listener.relay);
    int result = run_load(run, path, &options, error);
    relay_finish(&listener.relay);
    complete_lineages(&listener, &writer);
    map_free(&listener.lineage_index);
    array_free(&listener.recent);
    if (result == 0 && listener.span_count > HISTORY_SPANS_MAX) {
        run_free(run);
        result = fail(error,
                      "%s has over %d million blocks, the most that filters and the viewer take: "
                      "record it with --sample",
                      path, HISTORY_SPANS_MAX / 1000000);
    }
    if (result < 0)
        history_free(history);
    return result;
}

static void free_names(struct history_names *names)
{
    array_free(&names->list);
    map_free(&names->index);
}

void history_free(struct history *history)
{
    array_free(&history->spans);
    array_free(&history->ticks);
    array_free(&history->moments);
    array_free(&history->lineages);
    array_free(&history->processes);
    array_free(&history->threads);
    free_names(&history->owners);
    free_names(&history->phases);
    array_free(&history->rss);
    map_free(&history->thread_index);
}

uint32_t history_ticks_before(const struct history *history, uint64_t time_ns)
{
    size_t low = 0, high = history->moments.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (run_time(history->run, history->moments.items[middle].stamp) < time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low < history->moments.count ? history->moments.items[low].tick : history->ticks.count;
}

uint64_t history_time_after(const struct history *history, uint32_t ticks)
{
    const struct moment_of_tick *moment = array_last_at_most(&history->moments, tick, ticks - 1);
    return ticks && moment ? run_time(history->run, moment->stamp) : 0;
}
