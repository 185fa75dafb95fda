#include "query/breakdown.h"

/* A history knows its peak beforehand, so a span's whole life is counted at once. */
static void count_span(struct breakdown *breakdown, struct tally *tally, const struct span *span,
                       const struct selection *selection)
{
    bool at_peak = span->start < selection->peak_tick && selection->peak_tick <= span->end;
    tally_count_life(tally, (struct amount){0, span->bytes}, at_peak, span->outlives);
    if (span->continues || span->inherited)
        return;
    struct amount amount = {span->blocks, span->bytes};
    uint64_t size = span_block_size(selection->history, span);
    amount_add(&tally->allocated, amount);
    tally->short_lived += span->short_lived ? span->blocks : 0;
    amount_add(&breakdown->sizes[size > 1 ? 64 - __builtin_clzll(size - 1) : 0], amount);
}

/* Adds a tally to a phase, and to each phase around it. */
static void count_phase(struct breakdown *breakdown, const char *path, const struct tally *tally)
{
    for (const char *end = path;; end++) {
        end = strchrnul(end, '/');
        tally_add(tallies_at(&breakdown->phases, names_intern(&breakdown->paths, path, end - path)),
                  tally);
        if (!*end)
            break;
    }
}

void breakdown_make(struct breakdown *breakdown, const struct selection *selection)
{
    const struct history *history = selection->history;
    AUTO_FREE struct tally *by_group = allocate(history->groups.count, sizeof *by_group);
    *breakdown = (struct breakdown){0};
    for (size_t i = 0; i < history->spans.count; i++) {
        const struct span *span = &history->spans.items[i];
        if (selection->verdicts[i] == SPAN_SELECTED)
            count_span(breakdown, &by_group[span->group], span, selection);
    }

    CLEANUP(tallies_free) struct tallies innermost_phases = {0};
    for (size_t i = 0; i < history->groups.count; i++) {
        const struct span_group *group = &history->groups.items[i];
        const struct tally *tally = &by_group[i];
        if (tally_is_empty(tally))
            continue;
        tally_add(&breakdown->total, tally);
        tally_add(tallies_at(&breakdown->sites, group->stack), tally);
        tally_add(tallies_at(&breakdown->owners, group->owner), tally);
        tally_add(tallies_at(&breakdown->threads, history->threads.items[group->thread].tid),
                  tally);
        tally_add(
            tallies_at(&breakdown->processes, history->processes.items[group->process]->facts.pid),
            tally);
        tally_add(tallies_at(&innermost_phases, group->phase), tally);
    }
    ARRAY_EACH (phase, &innermost_phases.list)
        count_phase(breakdown, history->phases.list.items[phase->key], &phase->tally);
}

void breakdown_free(struct breakdown *breakdown)
{
    tallies_free(&breakdown->sites);
    tallies_free(&breakdown->owners);
    tallies_free(&breakdown->threads);
    tallies_free(&breakdown->processes);
    tallies_free(&breakdown->phases);
    names_free(&breakdown->paths);
}
