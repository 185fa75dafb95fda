#include "query/selection.h"

#include <math.h>

#include "base/units.h"

/* What a block's first span must lie within, with both ends included. */
struct bounds {
    int64_t first_start, last_start, first_end, last_end;
    struct range size;
    float shortest, longest;
    bool freed, unfreed;
};

static bool process_knows(const struct process *process, const struct term *term)
{
    if (term->key == FILTER_UNDER || term->key == FILTER_NOT_UNDER)
        return !process->no_stacks;
    return term_fits(term, process) ||
           (term->key == FILTER_PHASE && strcmp(term->text, NO_PHASE) == 0);
}

/* A mistyped name is an error, since an empty result would look like a true answer. */
static int check_names(const struct selection *selection, struct error *error)
{
    const struct history *history = selection->history;
    const char *process = filter_text(selection->terms, FILTER_PROCESS);
    if (process && !memchr(selection->processes, true, history->processes.count))
        return fail(error, "has no process \"%s\"", process);
    ARRAY_EACH (term, selection->terms) {
        bool known = !history->processes.count;
        for (size_t i = 0; i < history->processes.count && !known; i++)
            known = selection->processes[i] && process_knows(history->processes.items[i], term);
        if (!known && term->key >= FILTER_UNDER)
            return fail(error, "has no stacks for --%s, as it was recorded with --no-stacks",
                        filter_key_names[term->key]);
        if (known)
            continue;
        const char *kind = term->key == FILTER_PHASE ? "phase" : filter_key_names[term->key];
        return process
                   ? fail(error, "has no %s \"%s\" in process \"%s\"", kind, term->text, process)
                   : fail(error, "has no %s \"%s\"", kind, term->text);
    }
    return 0;
}

static void find_peak(struct selection *selection)
{
    const struct history *history = selection->history;
    uint64_t live = 0;
    for (size_t tick = 0; tick < selection->tick_count; tick++) {
        uint32_t change = selection->ticks[tick];
        const struct span *span = &history->spans.items[change & ~TICK_ENDS];
        if (!selection->processes[history->groups.items[span->group].process])
            continue;
        uint64_t bytes = span_bytes(history, span);
        live = change & TICK_ENDS ? live - bytes : live + bytes;
        if (peak_update(&selection->peak, live))
            selection->peak_tick = (selection->is_part ? selection->numbers.items[tick] : tick) + 1;
    }
}

static int64_t ticks_through(const struct history *history, uint64_t time_ns)
{
    return history_ticks_before(history, time_ns + (time_ns < UINT64_MAX));
}

/* How many ticks have passed at the first moment of a `live` term. */
static int64_t ticks_when_live(const struct history *history, const struct term *term)
{
    int64_t through = ticks_through(history, term->range.low);
    if (!term->counts_changes)
        return through;
    return MIN(through, (int64_t)history_ticks_before(history, term->range.low) + term->changes);
}

static void require_live(struct bounds *bounds, int64_t from_ticks, int64_t to_ticks)
{
    bounds->last_start = MIN(bounds->last_start, from_ticks - 1);
    raise_to(&bounds->first_end, to_ticks);
}

static void narrow(struct bounds *bounds, const struct selection *selection,
                   const struct term *term)
{
    const struct history *history = selection->history;
    struct range range = term->range;
    int64_t before = history_ticks_before(history, range.low),
            through = ticks_through(history, range.high);
    if (term->key == FILTER_ALLOCATED) {
        bounds->first_start = before;
        bounds->last_start = MIN(bounds->last_start, through - 1);
    } else if (term->key == FILTER_FREED) {
        raise_to(&bounds->first_end, before);
        bounds->last_end = through - 1;
        bounds->freed = true;
    } else if (term->landmark == LANDMARK_PEAK) {
        require_live(bounds, selection->peak_tick, selection->peak_tick);
    } else if (term->key == FILTER_LIVE) {
        /* A range with no end reaches the end of the block's process. */
        bounds->unfreed = term->landmark || range.high == UINT64_MAX;
        int64_t from = ticks_when_live(history, term);
        if (!term->landmark)
            require_live(bounds, from, bounds->unfreed || term->counts_changes ? from : through);
    } else if (term->key == FILTER_SIZE) {
        bounds->size = range;
    } else if (term->key == FILTER_LIFETIME) {
        bounds->shortest = (float)((double)range.low / history->run->ns_per_stamp);
        bounds->longest = (float)((double)range.high / history->run->ns_per_stamp);
    }
}

static bool is_within(const struct history *history, const struct bounds *bounds,
                      const struct span *first)
{
    uint64_t size = span_block_size(history, first);
    uint32_t last_tick = span_last_tick(history, first);
    return (first->start >= bounds->first_start) & (first->start <= bounds->last_start) &
           (last_tick >= bounds->first_end) & (last_tick <= bounds->last_end) &
           (size >= bounds->size.low) & (size <= bounds->size.high) &
           (first->lifetime >= bounds->shortest) & (first->lifetime <= bounds->longest) &
           !(first->unfreed ? bounds->freed : bounds->unfreed);
}

/* Whether the filter takes each of the history's threads. */
static bool *judge_threads(const struct selection *selection)
{
    const struct history *history = selection->history;
    const struct term *term = filter_find(selection->terms, FILTER_THREAD);
    bool *taken =
        memset(allocate(history->threads.count, sizeof *taken), !term, history->threads.count);
    for (size_t i = 0; term && i < history->processes.count; i++) {
        const struct process *process = history->processes.items[i];
        for (size_t t = 0; t < process->threads.count; t++) {
            uint32_t number = map_get(&history->thread_index, map_pair(i, t + 1));
            if (number)
                taken[number - 1] = term_takes_thread(term, &process->threads.items[t]);
        }
    }
    return taken;
}

static uint8_t *judge_groups(const struct selection *selection)
{
    const struct history *history = selection->history;
    CLEANUP(origin_matcher_free)
    struct origin_matcher matcher = {selection->terms, .run = history->run};
    AUTO_FREE bool *threads = judge_threads(selection);
    uint8_t *verdicts = allocate(history->groups.count, 1);
    for (size_t i = 0; i < history->groups.count; i++) {
        const struct span_group *group = &history->groups.items[i];
        struct origin origin = {group->stack, .owner = history->owners.list.items[group->owner],
                                history->phases.list.items[group->phase]};
        if (selection->processes[group->process])
            verdicts[i] =
                PROCESS_PASSES |
                (filter_takes_owner(selection->terms, origin.owner) ? OWNER_PASSES : 0) |
                (threads[group->thread] && filter_takes_origin(&matcher, &origin) ? BLOCK_PASSES
                                                                                  : 0);
    }
    return verdicts;
}

static void judge_spans(struct selection *selection)
{
    const struct history *history = selection->history;
    struct bounds bounds = {0, INT64_MAX, 0, INT64_MAX, {0, UINT64_MAX}, .longest = INFINITY};
    AUTO_FREE uint8_t *by_group = judge_groups(selection);
    ARRAY_EACH (term, selection->terms)
        narrow(&bounds, selection, term);
    uint8_t *restrict verdicts = selection->verdicts = allocate(history->spans.count, 1);
    ARRAY_EACH (span, &history->spans)
        *verdicts++ = by_group[span->group] &
                      (is_within(history, &bounds, span_first(history, span)) ? SPAN_SELECTED
                                                                              : ~BLOCK_PASSES);
}

static bool was_peak_dropped(const struct selection *selection)
{
    const struct history *history = selection->history;
    uint64_t peak = memchr(selection->processes, false, history->processes.count)
                        ? 0
                        : history->run->combined_peak_bytes;
    for (size_t i = 0; i < history->processes.count; i++)
        raise_to(&peak,
                 selection->processes[i] ? history->processes.items[i]->totals.peak_bytes : 0);
    return selection->peak.bytes < peak;
}

/* Of a block from before a keyframe, it is not known when it was allocated, nor by which thread. */
static int check_dropped(const struct selection *selection, struct error *error)
{
    const struct run *run = selection->history->run;
    uint64_t until = run_time(run, run->dropped.stamp);
    const struct term *allocated = filter_find(selection->terms, FILTER_ALLOCATED);
    ARRAY_EACH (term, selection->terms) {
        bool needs_birth = term->key == FILTER_LIFETIME || term->key == FILTER_THREAD;
        if (term->landmark ? term->landmark == LANDMARK_PEAK && was_peak_dropped(selection)
            : needs_birth  ? !allocated
                           : term->key <= FILTER_LIVE && term->range.low <= until)
            return fail(error,
                        "lacks what --%s %s needs: --max-size dropped the events of its first %s%s",
                        filter_key_names[term->key], term->text, human_time(until).text,
                        needs_birth ? ", so add --allocated with a later time" : "");
    }
    return 0;
}

/* It has its history, terms and ticks. */
static int judge_processes(struct selection *selection, struct error *error)
{
    const struct history *history = selection->history;
    const filter *terms = selection->terms;
    size_t count = history->processes.count;
    selection->processes = allocate(count, sizeof(bool));
    for (size_t i = 0; i < count; i++)
        selection->processes[i] = filter_takes_process(terms, history->processes.items[i]);
    if (check_names(selection, error) < 0)
        return -1;
    if (memchr(selection->processes, false, count)) {
        find_peak(selection);
    } else {
        selection->peak = history->peak;
        selection->peak_tick = history->peak_tick;
    }
    selection->measured_tick = selection->peak_tick;
    return history->run->dropped.max_bytes ? check_dropped(selection, error) : 0;
}

int selection_make(struct selection *selection, const struct history *history, const filter *terms,
                   struct error *error)
{
    *selection = (struct selection){history, terms, history->ticks.items,
                                    .tick_count = history->ticks.count};
    if (judge_processes(selection, error) < 0)
        return -1;
    if (terms->count)
        judge_spans(selection);
    return 0;
}

int selection_of_part(struct selection *selection, const struct parts *parts, const filter *terms,
                      struct error *error)
{
    tick_list numbers = parts_select(parts, terms);
    uint32_t *ticks = allocate(numbers.count, sizeof *ticks);
    for (size_t i = 0; i < numbers.count; i++)
        ticks[i] = parts->history->ticks.items[numbers.items[i]];
    *selection =
        (struct selection){parts->history, terms, ticks, numbers.count, true, .numbers = numbers};
    return judge_processes(selection, error);
}

void selection_free(struct selection *selection)
{
    if (selection->is_part)
        free((void *)selection->ticks);
    array_free(&selection->numbers);
    free(selection->verdicts);
    free(selection->processes);
}

bool selection_measure_when_live(struct selection *selection)
{
    const struct term *term = filter_find(selection->terms, FILTER_LIVE);
    if (!term || term->landmark)
        return false;
    selection->measured_tick = ticks_when_live(selection->history, term);
    return true;
}

size_t selection_ticks_before(const struct selection *selection, uint64_t time_ns)
{
    uint32_t ticks = history_ticks_before(selection->history, time_ns);
    size_t low = 0, high = selection->numbers.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (selection->numbers.items[middle] < ticks)
            low = middle + 1;
        else
            high = middle;
    }
    return selection->is_part ? low : ticks;
}

static void add_to_mask(struct block_mask *mask, const struct selection *selection, uint32_t span)
{
    array_push(&mask->taken, (selection_verdict(selection, span) & BLOCK_PASSES) != 0);
    if (selection->history->spans.items[span].start < selection->peak_tick)
        mask->blocks_by_peak = mask->taken.count;
}

struct block_mask selection_mask(const struct selection *selection)
{
    const struct history *history = selection->history;
    assert(history->gives_masks && !selection->is_part);
    struct block_mask mask = {.terms = selection->terms};
    size_t next = 0, inherited = 0;
    for (size_t i = 0; i < history->spans.count; i++) {
        const struct span *span = &history->spans.items[i];
        if (!span->continues && !span->inherited)
            add_to_mask(&mask, selection, i);
        if (next < history->inheritances.count && history->inheritances.items[next].first_span == i)
            for (size_t left = history->inheritances.items[next++].blocks; left; left--)
                add_to_mask(&mask, selection, history->span_by_inherited.items[inherited++]);
    }
    return mask;
}
