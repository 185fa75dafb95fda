#include "query/selection.h"

#include <math.h>

#include "base/units.h"
#include "model/stack_filter.h"

/* What a block's first span must lie within, with both ends included. */
struct bounds {
    int64_t first_start, last_start, first_end, last_end;
    struct range size;
    float shortest, longest;
    bool freed, unfreed;
};

static bool thread_matches(const struct thread *thread, const char *wanted)
{
    uint64_t tid;
    return (parse_count(wanted, &tid) && tid == thread->tid) ||
           (thread->name && strcmp(thread->name, wanted) == 0);
}

static bool process_knows(const struct process *process, const struct term *term)
{
    if (term->key == FILTER_PHASE)
        return strcmp(term->text, NO_PHASE) == 0 || process_has(process, NULL, term->text);
    if (term->key == FILTER_OWNER)
        return process_has(process, term->text, NULL);
    if (term->key == FILTER_UNDER || term->key == FILTER_NOT_UNDER)
        return !process->no_stacks;
    if (term->key != FILTER_THREAD)
        return true;
    ARRAY_EACH (thread, &process->threads)
        if (thread_matches(thread, term->text))
            return true;
    return false;
}

/* An empty answer to a mistyped name would pass for a true one. */
static int check_names(const struct choice *choice, struct error *error)
{
    const struct history *history = choice->history;
    const char *process = filter_text(choice->terms, FILTER_PROCESS);
    if (process && !memchr(choice->processes, true, history->processes.count))
        return fail(error, "has no process \"%s\"", process);
    ARRAY_EACH (term, choice->terms) {
        bool known = !history->processes.count;
        for (size_t i = 0; i < history->processes.count && !known; i++)
            known = choice->processes[i] && process_knows(history->processes.items[i], term);
        if (!known && term->key >= FILTER_UNDER)
            return fail(error, "has no stacks for --%s, as it was recorded with --no-stacks",
                        filter_key_names[term->key]);
        if (!known)
            return fail(error, "has no %s \"%s\"",
                        term->key == FILTER_PHASE ? "phase" : filter_key_names[term->key],
                        term->text);
    }
    return 0;
}

static void find_peak(struct choice *choice)
{
    const struct history *history = choice->history;
    uint64_t live = 0;
    for (size_t tick = 0; tick < history->ticks.count; tick++) {
        uint32_t change = history->ticks.items[tick];
        const struct span *span = &history->spans.items[change & ~TICK_ENDS];
        if (!choice->processes[history->lineages.items[span->lineage].process])
            continue;
        live = change & TICK_ENDS ? live - span->bytes : live + span->bytes;
        if (live > choice->peak_bytes) {
            choice->peak_bytes = live;
            choice->peak_tick = tick + 1;
        }
    }
}

static int64_t ticks_through(const struct history *history, uint64_t time_ns)
{
    return history_ticks_before(history, time_ns + (time_ns < UINT64_MAX));
}

static void require_live(struct bounds *bounds, int64_t from_ticks, int64_t to_ticks)
{
    bounds->last_start = MIN(bounds->last_start, from_ticks - 1);
    raise_to(&bounds->first_end, to_ticks);
}

static void narrow(struct bounds *bounds, const struct choice *choice, const struct term *term)
{
    const struct history *history = choice->history;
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
        require_live(bounds, choice->peak_tick, choice->peak_tick);
    } else if (term->key == FILTER_LIVE) {
        /* A range with no end reaches the end of the block's process. */
        bounds->unfreed = term->landmark || range.high == UINT64_MAX;
        int64_t from = ticks_through(history, range.low);
        if (!term->landmark)
            require_live(bounds, from, bounds->unfreed ? from : through);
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
    return (first->start >= bounds->first_start) & (first->start <= bounds->last_start) &
           (first->last_tick >= bounds->first_end) & (first->last_tick <= bounds->last_end) &
           (size >= bounds->size.low) & (size <= bounds->size.high) &
           (first->lifetime >= bounds->shortest) & (first->lifetime <= bounds->longest) &
           !(first->unfreed ? bounds->freed : bounds->unfreed);
}

/* Takes BLOCK_PASSES or OWNER_PASSES from the lineages that fail a term. */
static void judge_lineages(const struct history *history, const struct term *term,
                           uint8_t *verdicts)
{
    struct stack_filter stacks = {&history->run->stacks, .pattern = term->text};
    AUTO_FREE bool *threads = allocate(history->threads.count, sizeof *threads);
    for (size_t i = 0; term->key == FILTER_THREAD && i < history->processes.count; i++) {
        const struct process *process = history->processes.items[i];
        for (size_t t = 0; t < process->threads.count; t++) {
            uint32_t number = map_get(&history->thread_index, map_pair(i, t + 1));
            if (number && thread_matches(&process->threads.items[t], term->text))
                threads[number - 1] = true;
        }
    }
    for (size_t i = 0; i < history->lineages.count; i++) {
        const struct lineage *lineage = &history->lineages.items[i];
        bool passes = true;
        if (term->key == FILTER_OWNER)
            passes = strcmp(history->owners.list.items[lineage->owner], term->text) == 0;
        else if (term->key == FILTER_PHASE)
            passes = path_is_within(history->phases.list.items[lineage->phase], term->text);
        else if (term->key == FILTER_THREAD)
            passes = threads[lineage->thread];
        else if (term->key == FILTER_UNDER || term->key == FILTER_NOT_UNDER)
            passes = stack_filter_passes(&stacks, lineage->stack) == (term->key == FILTER_UNDER);
        if (!passes)
            verdicts[i] &= term->key == FILTER_OWNER ? ~OWNER_PASSES : ~BLOCK_PASSES;
    }
    stack_filter_free(&stacks);
}

static void judge_spans(struct choice *choice)
{
    const struct history *history = choice->history;
    struct bounds bounds = {0, INT64_MAX, 0, INT64_MAX, {0, UINT64_MAX}, .longest = INFINITY};
    AUTO_FREE uint8_t *by_lineage = allocate(history->lineages.count, 1);
    for (size_t i = 0; i < history->lineages.count; i++)
        by_lineage[i] = choice->processes[history->lineages.items[i].process] ? SPAN_CHOSEN : 0;
    ARRAY_EACH (term, choice->terms) {
        narrow(&bounds, choice, term);
        judge_lineages(history, term, by_lineage);
    }
    uint8_t *restrict verdicts = choice->verdicts;
    ARRAY_EACH (span, &history->spans)
        *verdicts++ =
            by_lineage[span->lineage] &
            (is_within(history, &bounds, span_first(history, span)) ? SPAN_CHOSEN : ~BLOCK_PASSES);
}

int choice_make(struct choice *choice, const struct history *history, const filter *terms,
                struct error *error)
{
    size_t count = history->processes.count;
    *choice = (struct choice){history, terms, .processes = allocate(count, sizeof(bool))};
    for (size_t i = 0; i < count; i++)
        choice->processes[i] =
            process_matches(history->processes.items[i], filter_text(terms, FILTER_PROCESS));
    if (check_names(choice, error) < 0)
        return -1;
    if (memchr(choice->processes, false, count)) {
        find_peak(choice);
    } else {
        choice->peak_bytes = history->peak_bytes;
        choice->peak_tick = history->peak_tick;
    }
    choice->verdicts = memset(allocate(history->spans.count, 1), SPAN_CHOSEN, history->spans.count);
    if (terms->count)
        judge_spans(choice);
    return 0;
}

void choice_free(struct choice *choice)
{
    free(choice->verdicts);
    free(choice->processes);
}

struct hiding choice_hiding(const filter *terms)
{
    struct hiding hiding = {0};
    ARRAY_EACH (term, terms)
        if (term->key == FILTER_HIDE)
            array_push(&hiding.patterns, term->text);
    return hiding;
}

struct block_mask selection_mask(const struct choice *choice)
{
    const struct history *history = choice->history;
    struct block_mask mask = {.owner = filter_text(choice->terms, FILTER_OWNER),
                              .hiding = choice_hiding(choice->terms)};
    for (size_t i = 0; i < history->spans.count; i++) {
        const struct span *span = &history->spans.items[i];
        if (!span->continues)
            array_push(&mask.passes, (choice->verdicts[i] & BLOCK_PASSES) != 0);
        if (span->start < choice->peak_tick)
            mask.blocks_by_peak = mask.passes.count;
    }
    return mask;
}
