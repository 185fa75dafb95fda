#include "query/history.h"

#include "base/relay.h"
#include "format/hash.h"
#include "query/span_writer.h"

struct builder {
    struct history *history;
    struct relay relay;
    struct map group_index;
    ARRAY(struct recent_group) recent; /* by stack */
    size_t span_count;
};

/* The group of the last block with some stack. The next is likely to be in the same one. */
struct recent_group {
    const char *owner, *phase;
    uint32_t process, thread_number, sample_size;
    uint32_t group;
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

static uint32_t group_index(struct builder *builder, struct span_group group)
{
    struct history *history = builder->history;
    struct span_group *known =
        array_keyed(&history->groups, &builder->group_index, hash_bytes(0, &group, sizeof group));
    *known = group;
    return known - history->groups.items;
}

static uint32_t group_of_new(struct builder *builder, uint32_t process,
                             const struct replay_event *event)
{
    struct history *history = builder->history;
    const struct origin *origin = &event->origin;
    struct recent_group *recent = array_at(&builder->recent, origin->stack);
    uint32_t sample_size = event->sample_size <= UINT32_MAX ? event->sample_size : 0;
    if (recent->owner == origin->owner && recent->phase == origin->phase &&
        recent->process == process && recent->thread_number == event->thread &&
        recent->sample_size == sample_size)
        return recent->group;
    static const char no_phase[] = NO_PHASE;
    struct span_group group = {origin->stack,
                               process,
                               thread_index(history, process, event),
                               name_index(&history->owners, origin->owner),
                               name_index(&history->phases, origin->phase ?: no_phase),
                               sample_size};
    *recent = (struct recent_group){origin->owner, origin->phase, process,
                                    event->thread, sample_size,   group_index(builder, group)};
    return recent->group;
}

static void on_block_event(struct builder *builder, uint32_t process,
                           const struct replay_event *event)
{
    struct span_change *change = relay_next(&builder->relay);
    *change = (struct span_change){event->address,
                                   event->slot,
                                   .stamp = event->stamp,
                                   .blocks = event->amount.blocks,
                                   .process = process,
                                   .bytes = event->amount.bytes,
                                   .kind = BLOCK_FREED,
                                   .short_lived = event->short_lived &&
                                                  process_knows_short_lived(event->process)};
    if (event->kind == EVENT_FREED)
        return;
    builder->span_count++;
    if (event->kind == EVENT_ALLOCATED || event->inheriting) {
        change->kind = event->inheriting ? BLOCK_INHERITED : BLOCK_BORN;
        change->group = group_of_new(builder, process, event);
    } else {
        change->kind = BLOCK_CHANGED;
        change->group = name_index(&builder->history->owners, event->origin.owner);
        change->bytes = event->amount.blocks ? 0 : event_change(event).bytes;
    }
}

static void log_block(void *log, const struct origin *origin, struct amount amount)
{
    live_log_count(log, origin->stack, amount);
}

static void log_checkpoint(struct live_log *log, const struct replay_event *event)
{
    replay_each_block(event, log_block, log);
    live_log_end_moment(log, event->checkpoint - event->process->checkpoints.items);
}

static void on_event(void *context, const struct replay_event *event)
{
    struct builder *builder = context;
    struct history *history = builder->history;
    if (!*event->state) {
        array_push(&history->processes, event->process);
        *event->state = (void *)history->processes.count;
    }
    uint32_t process = (uintptr_t)*event->state - 1;
    /* A retag is two events, of which the second says enough. */
    bool repeats = event->kind == EVENT_GAVE_UP && event->amount.blocks;
    if (is_block_event(event) && !repeats && builder->span_count <= HISTORY_SPANS_MAX)
        on_block_event(builder, process, event);
    if (event->kind == EVENT_CHECKPOINT)
        log_checkpoint(array_at(&history->checkpoint_logs, process), event);
    if (event->kind == EVENT_RSS || event->kind == EVENT_ENDED)
        array_push(&history->rss, {event->stamp, event->rss_bytes, process});
    if (event->kind == EVENT_ENDED || event->kind == EVENT_PHASE_BEGAN ||
        event->kind == EVENT_PHASE_ENDED)
        *(struct span_change *)relay_next(&builder->relay) =
            (struct span_change){.stamp = event->stamp,
                                 .process = process,
                                 .kind = event->kind == EVENT_ENDED ? PROCESS_ENDED : PHASE_EDGE};
}

static void complete_groups(struct builder *builder, const struct span_writer *writer)
{
    struct history *history = builder->history;
    ARRAY_EACH (index, &writer->continuing) {
        struct span *span = &history->spans.items[*index];
        struct span_group group = history->groups.items[span_first(history, span)->group];
        group.owner = span->group;
        span->group = group_index(builder, group);
    }
}

int history_load(struct history *history, struct run *run, const char *path,
                 struct replay_options options, bool gives_masks, struct error *error)
{
    *history = (struct history){run, .gives_masks = gives_masks};
    CLEANUP(span_writer_free) struct span_writer writer = {.history = history};
    struct builder builder = {
        history, .relay = {sizeof(struct span_change), span_writer_write, .context = &writer}};
    options.observer = &(struct observer){on_event, &builder, .wants_blocks = true};
    relay_start(&builder.relay);
    int result = run_load(run, path, &options, error);
    relay_finish(&builder.relay);
    bundles_finish(&writer.bundles, history);
    complete_groups(&builder, &writer);
    map_free(&builder.group_index);
    array_free(&builder.recent);
    if (result == 0 && builder.span_count > HISTORY_SPANS_MAX) {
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
    array_free(&history->extras);
    array_free(&history->ticks);
    array_free(&history->moments);
    array_free(&history->inheritances);
    array_free(&history->span_by_inherited);
    array_free(&history->groups);
    array_free(&history->processes);
    array_free(&history->threads);
    free_names(&history->owners);
    free_names(&history->phases);
    array_free(&history->rss);
    ARRAY_EACH (log, &history->checkpoint_logs)
        live_log_free(log);
    array_free(&history->checkpoint_logs);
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
    const struct moment *moment = array_last_at_most(&history->moments, tick, ticks - 1);
    return ticks && moment ? run_time(history->run, moment->stamp) : 0;
}
