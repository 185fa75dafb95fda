#include "query/series.h"

enum {
    PREFETCH_DISTANCE = 64,
    BANDS_MAX = 10000
};

/* Where a point's interval begins. The last one includes the window's end. */
static uint64_t point_time(const struct series *series, size_t point)
{
    struct range window = series->window;
    return window.low +
           (uint64_t)((__uint128_t)(window.high - window.low + 1) * point / SERIES_POINTS);
}

static int by_weight(const void *first, const void *second)
{
    const struct keyed_tally *a = first, *b = second;
    return COMPARE(b->tally.at_peak.bytes, a->tally.at_peak.bytes)
               ?: COMPARE(b->tally.allocated.bytes, a->tally.allocated.bytes)
               ?: COMPARE(a->key, b->key);
}

/* Returns the layer of each selected group. An owner with no figure may still have held bytes, so
 * the first of those take any layers that are left. */
static uint8_t *choose_layers(struct series *series, const struct history *history,
                              const struct breakdown *breakdown)
{
    size_t count = history->owners.list.count;
    series->layer_count = MIN(count, SERIES_LAYERS);
    ARRAY(struct keyed_tally) owners = {0};
    array_append(&owners, breakdown->owners.list.items, breakdown->owners.list.count);
    for (size_t key = 0; key < series->layer_count; key++)
        if (!map_get(&breakdown->owners.index, key))
            array_push(&owners, {.key = key});
    array_sort(&owners, by_weight);

    AUTO_FREE uint8_t *by_owner = memset(allocate(count, 1), SERIES_LAYERS - 1, count);
    owners.count = count > SERIES_LAYERS ? SERIES_LAYERS - 1 : count; /* The rest share the last. */
    ARRAY_EACH (owner, &owners) {
        size_t layer = by_owner[owner->key] = owner - owners.items;
        series->layers[layer].owner = history->owners.list.items[owner->key];
    }
    array_free(&owners);
    uint8_t *by_group = allocate(history->groups.count, 1);
    ARRAY_EACH (group, &breakdown->groups)
        by_group[*group] = by_owner[history->groups.items[*group].owner];
    return by_group;
}

struct heights {
    uint64_t total, selected, layers[SERIES_LAYERS];
    size_t ticks; /* that had passed; 0 if none did in this sweep */
};

struct sweep {
    const struct selection *selection;
    const uint8_t *layer_by_group;
    size_t layer_count, tick;
    struct heights now;
};

/* Returns the peaks up to that tick, and the layers as they were at the selected bytes' peak. */
static struct heights sweep_until(struct sweep *sweep, size_t end)
{
    const struct history *history = sweep->selection->history;
    const uint32_t *ticks = sweep->selection->ticks;
    struct heights now = sweep->now, most = now;
    for (size_t tick = sweep->tick; tick < end; tick++) {
        if (tick + PREFETCH_DISTANCE < end)
            __builtin_prefetch(&history->spans.items[ticks[tick + PREFETCH_DISTANCE] & ~TICK_ENDS]);
        uint32_t index = ticks[tick] & ~TICK_ENDS;
        const struct span *span = &history->spans.items[index];
        uint8_t verdict = selection_verdict(sweep->selection, index);
        uint64_t bytes = span_bytes(history, span);
        uint64_t change = ticks[tick] & TICK_ENDS ? -bytes : bytes;
        uint64_t selected = verdict == SPAN_SELECTED ? change : 0;
        now.total += verdict & PROCESS_PASSES ? change : 0;
        now.selected += selected;
        now.layers[sweep->layer_by_group[span->group]] += selected;
        most.total = MAX(most.total, now.total);
        if (now.selected > most.selected) {
            most.selected = now.selected;
            most.ticks = tick + 1;
            /* One wide copy would stall until the store just above had finished. */
            for (size_t layer = 0; layer < sweep->layer_count; layer++)
                most.layers[layer] = now.layers[layer];
        }
    }
    sweep->tick = end;
    sweep->now = now;
    return most;
}

static struct exact_moment moment_after(const struct history *history, size_t ticks)
{
    uint64_t time = history_time_after(history, ticks);
    return (struct exact_moment){time, ticks - history_ticks_before(history, time)};
}

static void draw_heap(struct series *series, const struct selection *selection,
                      const struct breakdown *breakdown)
{
    const struct history *history = selection->history;
    AUTO_FREE uint8_t *layer_by_group = choose_layers(series, history, breakdown);
    struct sweep sweep = {selection, layer_by_group, .layer_count = series->layer_count};
    sweep_until(&sweep, selection_ticks_before(selection, series->window.low));
    for (size_t point = 0; point < SERIES_POINTS; point++) {
        struct heights most =
            sweep_until(&sweep, selection_ticks_before(selection, point_time(series, point + 1)));
        series->total_bytes[point] = most.total;
        series->selected_bytes[point] = most.selected;
        if (!selection->is_part)
            series->fullest[point] = most.ticks
                                         ? moment_after(history, most.ticks)
                                         : (struct exact_moment){point_time(series, point), 0};
        for (size_t layer = 0; layer < SERIES_LAYERS; layer++)
            series->layers[layer].bytes[point] = most.layers[layer];
    }

    size_t kept = 0;
    for (size_t layer = 0; layer < series->layer_count; layer++)
        if (memcmp(series->layers[layer].bytes, (uint64_t[SERIES_POINTS]){0},
                   sizeof series->layers->bytes) != 0)
            series->layers[kept++] = series->layers[layer];
    series->layer_count = kept;
}

static void draw_rss(struct series *series, const struct selection *selection)
{
    const struct history *history = selection->history;
    AUTO_FREE uint64_t *latest = allocate(history->processes.count, sizeof *latest);
    uint64_t sum = 0;
    size_t next = 0;
    for (size_t edge = 0; edge <= SERIES_POINTS; edge++) {
        uint64_t most = sum, until = point_time(series, edge);
        for (; next < history->rss.count; next++) {
            const struct rss_reading *reading = &history->rss.items[next];
            if (run_time(history->run, reading->stamp) >= until)
                break;
            if (selection->processes[reading->process])
                raise_to(&most, sum += reading->bytes - latest[reading->process]);
            latest[reading->process] = reading->bytes;
        }
        if (edge)
            series->rss_bytes[edge - 1] = most;
    }
}

static struct band band_of(const struct run *run, const struct process *process,
                           const struct phase *phase)
{
    uint64_t start = run_time(run, phase->start.stamp), end = run_time(run, phase->end.stamp);
    bool lasts_to_end = phase->unfinished && phase->end.stamp >= process->last_stamp;
    return (struct band){phase->path,
                         phase->name,
                         phase->depth,
                         process->facts.pid,
                         start,
                         end,
                         phase_occurrences(phase),
                         .last_ns = end - (end > start && !lasts_to_end),
                         .unfinished = phase->unfinished};
}

static void draw_phases(struct series *series, const struct run *run, const struct process *process)
{
    uint64_t narrow = point_time(series, 1) - series->window.low;
    ARRAY(size_t) mergeable = {0}; /* by depth: the last band plus one, if it is of narrow phases */
    ARRAY_EACH (phase, &process->phases) {
        struct band band = band_of(run, process, phase);
        if (band.end_ns < series->window.low || band.start_ns > series->window.high)
            continue;
        size_t *number = array_at(&mergeable, phase->depth);
        struct band *last = *number ? &series->bands.items[*number - 1] : NULL;
        bool is_narrow = band.end_ns - band.start_ns < narrow;
        if (is_narrow && last && band.start_ns - last->end_ns < narrow) {
            if (last->path != band.path)
                last->path = last->name = NULL;
            last->unfinished = band.unfinished;
            last->end_ns = band.end_ns;
            last->last_ns = band.last_ns;
            last->count++;
        } else if (series->bands.count < BANDS_MAX) {
            array_push(&series->bands, band);
            *number = is_narrow ? series->bands.count : 0;
        }
    }
    array_free(&mergeable);
}

struct series *series_new(const struct selection *selection, const struct breakdown *breakdown,
                          struct range window)
{
    const struct history *history = selection->history;
    struct series *series = allocate(1, sizeof *series);
    series->window.high = MIN(window.high, run_duration(history->run));
    series->window.low = MIN(window.low, series->window.high);
    draw_heap(series, selection, breakdown);
    draw_rss(series, selection);
    for (size_t i = 0; i < history->processes.count; i++)
        if (selection->processes[i])
            draw_phases(series, history->run, history->processes.items[i]);
    return series;
}

void series_free(struct series **series)
{
    array_free(&(*series)->bands);
    free(*series);
}
