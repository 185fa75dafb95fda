#include "query/breakdown.h"

enum {
    PREFETCH_DISTANCE = 128
};

/* A history knows its peak beforehand, so a span's whole life is counted at once. */
static void count_span(struct breakdown *breakdown, struct tally *tally, const struct span *span,
                       const struct selection *selection)
{
    bool at_peak = span->start < selection->measured_tick && selection->measured_tick <= span->end;
    uint64_t bytes = span_bytes(selection->history, span);
    tally_count_life(tally, (struct amount){0, bytes}, at_peak, span->outlives);
    if (span->continues || span->inherited)
        return;
    struct amount amount = {span_blocks(selection->history, span), bytes};
    uint64_t size = span_block_size(selection->history, span);
    amount_add(&tally->allocated, amount);
    tally->short_lived += span->short_lived ? amount.blocks : 0;
    amount_add(&breakdown->sizes[size > 1 ? 64 - __builtin_clzll(size - 1) : 0], amount);
}

/* Adds a tally to a phase, and to each phase around it. */
static void count_phase(struct breakdown *breakdown, const struct run *run, const char *path,
                        const struct tally *tally)
{
    for (; path; path = run_outer_path(run, path))
        tally_add(
            tallies_at(&breakdown->phases, names_intern(&breakdown->paths, path, strlen(path))),
            tally);
}

/* A part has few of the history's groups, so only those that it has get a tally. */
struct group_tallies {
    uint32_t *numbers; /* by group: its index in the list plus one, or 0 */
    struct tally *list;
    uint32_t count;
};

static ALWAYS_INLINE void count_in_group(struct breakdown *breakdown, struct group_tallies *tallies,
                                         const struct selection *selection, uint32_t index)
{
    const struct span *span = &selection->history->spans.items[index];
    uint32_t *number = &tallies->numbers[span->group];
    if (!*number)
        *number = ++tallies->count;
    count_span(breakdown, &tallies->list[*number - 1], span, selection);
}

void breakdown_make(struct breakdown *breakdown, const struct selection *selection)
{
    const struct history *history = selection->history;
    AUTO_FREE uint32_t *numbers = allocate(history->groups.count, sizeof *numbers);
    AUTO_FREE struct tally *list =
        allocate(MIN(history->groups.count, selection->tick_count / 2), sizeof *list);
    struct group_tallies tallies = {numbers, .list = list};
    *breakdown = (struct breakdown){0};
    if (selection->is_part) {
        for (size_t i = 0; i < selection->tick_count; i++)
            if (!(selection->ticks[i] & TICK_ENDS))
                count_in_group(breakdown, &tallies, selection, selection->ticks[i]);
    } else {
        for (size_t i = 0; i < history->spans.count; i++) {
            if (i + PREFETCH_DISTANCE < history->spans.count)
                __builtin_prefetch(&history->spans.items[i + PREFETCH_DISTANCE]);
            if (selection_verdict(selection, i) == SPAN_SELECTED)
                count_in_group(breakdown, &tallies, selection, i);
        }
    }

    CLEANUP(tallies_free) struct tallies innermost_phases = {0};
    for (size_t i = 0; i < history->groups.count; i++) {
        if (!numbers[i])
            continue;
        const struct span_group *group = &history->groups.items[i];
        const struct tally *tally = &list[numbers[i] - 1];
        array_push(&breakdown->groups, i);
        if (tally_is_empty(tally))
            continue;
        tally_add(&breakdown->total, tally);
        tally_add(tallies_at(&breakdown->sites, group->stack), tally);
        tally_add(tallies_at(&breakdown->owners, group->owner), tally);
        tally_add(tallies_at(&breakdown->threads, history->threads.items[group->thread].tid),
                  tally);
        tally_add(tallies_at(&breakdown->processes, group->process), tally);
        tally_add(tallies_at(&innermost_phases, group->phase), tally);
    }
    ARRAY_EACH (phase, &innermost_phases.list)
        count_phase(breakdown, history->run, history->phases.list.items[phase->key], &phase->tally);
}

void breakdown_free(struct breakdown *breakdown)
{
    array_free(&breakdown->groups);
    tallies_free(&breakdown->sites);
    tallies_free(&breakdown->owners);
    tallies_free(&breakdown->threads);
    tallies_free(&breakdown->processes);
    tallies_free(&breakdown->phases);
    names_free(&breakdown->paths);
}
