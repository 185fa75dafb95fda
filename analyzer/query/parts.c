#include "query/parts.h"

#include "base/bits.h"

static uint32_t part_of(const struct parts *parts, const struct span *span)
{
    const struct span_group *group = &parts->history->groups.items[span->group];
    return parts->key == FILTER_PROCESS ? group->process
           : parts->key == FILTER_OWNER ? group->owner
                                        : group->phase;
}

struct parts parts_make(const struct history *history, enum filter_key key)
{
    assert(key == FILTER_PROCESS || key == FILTER_OWNER || key == FILTER_PHASE);
    size_t count = key == FILTER_PROCESS ? history->processes.count
                   : key == FILTER_OWNER ? history->owners.list.count
                                         : history->phases.list.count;
    struct parts parts = {history, key, count, allocate(count + 1, sizeof *parts.starts),
                          allocate(history->spans.count, 2 * sizeof *parts.ticks)};
    ARRAY_EACH (span, &history->spans)
        parts.starts[part_of(&parts, span)] += 2;
    for (size_t i = 0; i < count; i++)
        parts.starts[i + 1] += parts.starts[i];
    ARRAY_EACH (span, &history->spans) {
        uint32_t at = parts.starts[part_of(&parts, span)] -= 2;
        parts.ticks[at] = span->start;
        parts.ticks[at + 1] = span->end;
    }
    return parts;
}

void parts_free(struct parts *parts)
{
    free(parts->starts);
    free(parts->ticks);
}

static bool is_taken(const struct parts *parts, struct origin_matcher *matcher, size_t index)
{
    const struct history *history = parts->history;
    if (parts->key == FILTER_PROCESS)
        return filter_takes_process(matcher->terms, history->processes.items[index]);
    if (parts->key == FILTER_OWNER)
        return filter_takes_owner(matcher->terms, history->owners.list.items[index]);
    return filter_takes_origin(matcher,
                               &(struct origin){.phase = history->phases.list.items[index]});
}

/* A bit for each tick puts them in order faster than a sort would. */
tick_list parts_select(const struct parts *parts, const filter *terms)
{
    assert(terms->count == 1 && terms->items->key == parts->key);
    CLEANUP(origin_matcher_free)
    struct origin_matcher matcher = {terms, .run = parts->history->run};
    size_t count = parts->history->ticks.count;
    AUTO_FREE uint64_t *taken = bits_new(count);
    for (size_t index = 0; index < parts->count; index++)
        if (is_taken(parts, &matcher, index))
            for (size_t at = parts->starts[index]; at < parts->starts[index + 1]; at++)
                bits_add(taken, parts->ticks[at]);
    tick_list ticks = {0};
    for (size_t word = 0; 64 * word < count; word++)
        for (uint64_t bits = taken[word]; bits; bits &= bits - 1)
            array_push(&ticks, 64 * word + __builtin_ctzll(bits));
    return ticks;
}
