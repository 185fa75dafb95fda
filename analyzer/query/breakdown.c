#include "query/breakdown.h"

static void add_shares(struct shares *sum, const struct shares *more)
{
    sum->allocations += more->allocations;
    sum->allocated_bytes += more->allocated_bytes;
    sum->bytes_at_peak += more->bytes_at_peak;
    sum->unfreed_bytes += more->unfreed_bytes;
    sum->temporary += more->temporary;
}

static void add_to_group(struct groups *groups, uint64_t key, const struct shares *shares)
{
    struct group *group = array_keyed(&groups->list, &groups->index, key);
    group->key = key;
    add_shares(&group->shares, shares);
}

static void count_span(struct breakdown *breakdown, struct shares *shares, const struct span *span,
                       const struct choice *choice)
{
    uint32_t peak_tick = choice->peak_tick;
    shares->bytes_at_peak += span->start < peak_tick && peak_tick <= span->end ? span->bytes : 0;
    shares->unfreed_bytes += span->outlives ? span->bytes : 0;
    if (span->continues || span->inherited)
        return;
    uint64_t size = span_block_size(choice->history, span);
    shares->allocations += span->blocks;
    shares->allocated_bytes += span->bytes;
    shares->temporary += span->temporary ? span->blocks : 0;
    amount_add(&breakdown->sizes[size > 1 ? 64 - __builtin_clzll(size - 1) : 0],
               (struct amount){span->blocks, span->bytes});
}

static void count_phases(struct breakdown *breakdown, const struct history *history,
                         const struct groups *innermost)
{
    ARRAY_EACH (group, &innermost->list) {
        const char *path = history->phases.list.items[group->key];
        for (const char *end = path;; end++) {
            end = strchrnul(end, '/');
            add_to_group(&breakdown->phases, names_intern(&breakdown->paths, path, end - path),
                         &group->shares);
            if (!*end)
                break;
        }
    }
}

static void free_groups(struct groups *groups)
{
    array_free(&groups->list);
    map_free(&groups->index);
}

void breakdown_make(struct breakdown *breakdown, const struct choice *choice)
{
    const struct history *history = choice->history;
    AUTO_FREE struct shares *by_lineage = allocate(history->lineages.count, sizeof *by_lineage);
    *breakdown = (struct breakdown){0};
    for (size_t i = 0; i < history->spans.count; i++) {
        const struct span *span = &history->spans.items[i];
        if (choice->verdicts[i] == SPAN_CHOSEN)
            count_span(breakdown, &by_lineage[span->lineage], span, choice);
    }

    CLEANUP(free_groups) struct groups innermost_phases = {0};
    for (size_t i = 0; i < history->lineages.count; i++) {
        const struct lineage *lineage = &history->lineages.items[i];
        const struct shares *shares = &by_lineage[i];
        if (!shares->allocations && !shares->bytes_at_peak && !shares->unfreed_bytes)
            continue;
        add_shares(&breakdown->total, shares);
        add_to_group(&breakdown->sites, lineage->stack, shares);
        add_to_group(&breakdown->owners, lineage->owner, shares);
        add_to_group(&breakdown->threads, history->threads.items[lineage->thread].tid, shares);
        add_to_group(&breakdown->processes, history->processes.items[lineage->process]->facts.pid,
                     shares);
        add_to_group(&innermost_phases, lineage->phase, shares);
    }
    count_phases(breakdown, history, &innermost_phases);
}

void breakdown_free(struct breakdown *breakdown)
{
    free_groups(&breakdown->sites);
    free_groups(&breakdown->owners);
    free_groups(&breakdown->threads);
    free_groups(&breakdown->processes);
    free_groups(&breakdown->phases);
    names_free(&breakdown->paths);
}
