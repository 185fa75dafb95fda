/* Merges the older occurrences of each phase into one, so that their number stays bounded. Their
 * blocks keep the phase's path, and the sums and maxima over a path's occurrences stay exact. */
#include "format/hash.h"
#include "model/shares.h"
#include "replay/image.h"

enum {
    FIRST_OCCURRENCES_KEPT = 4
};

#define OTHER_PHASES "(others)"

/* The phases that stay apart: open ones, the latest, each path's first, and those around them. */
static bool *choose_kept(const struct process *process, size_t history)
{
    size_t count = process->phases.count, firsts = 0;
    bool *kept = allocate(count + 1, sizeof *kept);
    CLEANUP(map_free) struct map occurrences = {0};
    for (uint32_t number = 1; number <= count; number++) {
        const struct phase *phase = process_phase(process, number);
        uint32_t *seen = map_slot(&occurrences, (uintptr_t)phase->path);
        *seen += phase->merged.count ? FIRST_OCCURRENCES_KEPT + 1 : 1;
        kept[number] = (*seen <= FIRST_OCCURRENCES_KEPT && firsts++ < history) ||
                       (!phase->merged.count && number + history > count);
    }
    kept[process->current_phase] = true;
    for (uint32_t number = count; number; number--)
        kept[process_phase(process, number)->parent] |= kept[number];
    return kept;
}

static void merge_into(struct phase *sum, const struct phase *phase)
{
    sum->merged.count += phase_occurrences(phase);
    sum->merged.wall_ns += phase_wall_ns(phase);
    raise_to(&sum->merged.added_peak_bytes, phase_added_peak(phase));
    sum->unfinished |= phase->unfinished;
    raise_to(&sum->peak_bytes, phase->peak_bytes);
    raise_to(&sum->retained_bytes, phase->retained_bytes);
    raise_to(&sum->peak_mapped_bytes, phase->peak_mapped_bytes);
    raise_to(&sum->peak_rss_bytes, phase->peak_rss_bytes);
    sum->allocations += phase->allocations;
    sum->allocated_bytes += phase->allocated_bytes;
    sum->frees += phase->frees;
    sum->unfreed_bytes += phase->unfreed_bytes;
    sum->end_bytes = phase->end_bytes;
    sum->end = phase->end;
}

/* The new phases in the order in which they were made. Their `parent` is a number in this list. */
struct merging {
    struct replay *replay;
    const struct process *process;
    ARRAY(struct phase) list;
    struct map by_path, owner_places;
    struct level_cursor levels;
    ARRAY(size_t) positions; /* of that cursor, at the latest occurrence in each of the list */
};

static void merge_owner(struct merging *merging, struct phase *sum, struct phase_owner owner)
{
    uint64_t key = map_pair(sum - merging->list.items, owner.index);
    struct phase_owner *share = array_keyed(&sum->owners, &merging->owner_places, key);
    *share = (struct phase_owner){merging->process->owners.items[owner.index].name,
                                  share->allocations + owner.allocations,
                                  share->allocated_bytes + owner.allocated_bytes,
                                  MAX(share->peak_bytes, owner.peak_bytes), .index = owner.index};
}

/* An owner that is idle in this occurrence adds nothing, unless it changed since the one before. */
static void merge_owners(struct merging *merging, struct phase *sum, const struct phase *phase)
{
    struct level_cursor *levels = &merging->levels;
    size_t *position = array_at(&merging->positions, sum - merging->list.items);
    levels_seek(levels, phase->serial);
    size_t from = sum->merged.count ? *position : levels->position;
    *position = levels->position;
    for (size_t at = MIN(from, *position); at < MAX(from, *position); at++) {
        uint32_t index = levels->steps->items[at].index;
        uint64_t level = level_of(levels, index);
        if (level)
            merge_owner(merging, sum, (struct phase_owner){.peak_bytes = level, .index = index});
    }
    ARRAY_EACH (owner, &phase->owners)
        merge_owner(merging, sum, *owner);
}

/* The number of the phase that one which is not kept counts in. */
static uint32_t merge_phase(struct merging *merging, const struct phase *phase, uint32_t parent)
{
    const struct phase *outer = parent ? &merging->list.items[parent - 1] : NULL;
    if (outer && outer->merged.is_mixed)
        return parent;
    struct phase first = {phase->path,
                          phase->name,
                          parent,
                          phase->depth,
                          phase->serial,
                          .is_case = phase->is_case,
                          .is_skipped = phase->is_skipped,
                          .start_bytes = phase->start_bytes,
                          .start = phase->start};
    uint64_t key = hash_number((uintptr_t)phase->path + phase->is_skipped) + parent;
    if (phase->merged.is_mixed ||
        (merging->by_path.count >= merging->replay->history && !map_get(&merging->by_path, key))) {
        struct names *names = &merging->replay->run->names;
        first.name = names_keep(names, OTHER_PHASES);
        first.path = outer ? names_format(names, "%s/" OTHER_PHASES, outer->path) : first.name;
        first.is_case = first.is_skipped = false;
        first.merged.is_mixed = true;
        key = parent;
    }
    struct phase *sum = array_keyed(&merging->list, &merging->by_path, key);
    *sum = sum->path ? *sum : first;
    merge_owners(merging, sum, phase);
    merge_into(sum, phase);
    return sum - merging->list.items + 1;
}

/* Phases are numbered so that those within one follow it directly. Returns each one's number. */
static uint32_t *put_in_order(const struct merging *merging, struct process *process)
{
    size_t count = merging->list.count;
    AUTO_FREE uint32_t *sizes = allocate(count + 1, sizeof *sizes);
    AUTO_FREE uint32_t *last_within = allocate(count + 1, sizeof *last_within);
    uint32_t *numbers = allocate(count + 1, sizeof *numbers);
    for (size_t made = count; made; made--)
        sizes[merging->list.items[made - 1].parent] += ++sizes[made];
    process->phases.count = count;
    for (size_t made = 1; made <= count; made++) {
        struct phase phase = merging->list.items[made - 1];
        numbers[made] = last_within[made] = last_within[phase.parent] + 1;
        last_within[phase.parent] += sizes[made];
        phase.parent = numbers[phase.parent];
        process->phases.items[numbers[made] - 1] = phase;
    }
    return numbers;
}

static int by_serial(const void *first, const void *second)
{
    return COMPARE(*(const uint64_t *)first, *(const uint64_t *)second);
}

/* Joins the steps that no phase's start lies between any more. */
static void merge_steps(const struct process *process, level_steps *steps)
{
    ARRAY(uint64_t) serials = {0};
    ARRAY_EACH (phase, &process->phases)
        array_push(&serials, phase->serial);
    array_push(&serials, steps->count ? array_last(steps)->serial : 0);
    array_sort(&serials, by_serial);
    level_steps merged = {0};
    CLEANUP(map_free) struct map places = {0};
    size_t next = 0;
    ARRAY_EACH (step, steps) {
        while (next + 1 < serials.count && serials.items[next] < step->serial)
            next++;
        struct level_step *sum = array_keyed(&merged, &places, map_pair(next, step->index));
        *sum = (struct level_step){serials.items[next],
                                   (int64_t)((uint64_t)sum->change + step->change), step->index};
    }
    array_free(&serials);
    array_free(steps);
    *steps = merged;
}

uint32_t *phases_merge(struct replay *replay, struct process *process)
{
    size_t count = process->phases.count;
    AUTO_FREE bool *kept = choose_kept(process, replay->history);
    uint32_t *numbers = allocate(count + 1, sizeof *numbers);
    struct merging merging = {replay, process, .levels.steps = &process->owner_steps};
    for (uint32_t number = 1; number <= count; number++) {
        struct phase *phase = &process->phases.items[number - 1];
        if (kept[number] || count <= 2 * replay->history) {
            array_push(&merging.list, *phase);
            array_last(&merging.list)->parent = numbers[phase->parent];
            numbers[number] = merging.list.count;
        } else {
            numbers[number] = merge_phase(&merging, phase, numbers[phase->parent]);
            array_free(&phase->owners);
            array_free(&phase->counters);
        }
    }
    AUTO_FREE uint32_t *ordered = put_in_order(&merging, process);
    for (size_t number = 1; number <= count; number++)
        numbers[number] = ordered[numbers[number]];
    process->current_phase = numbers[process->current_phase];
    process->peak_phase = numbers[process->peak_phase];
    process->end_phase = numbers[process->end_phase];
    merge_steps(process, &process->owner_steps);
    merge_steps(process, &process->counter_steps);
    level_cursor_free(&merging.levels);
    array_free(&merging.positions);
    array_free(&merging.list);
    map_free(&merging.by_path);
    map_free(&merging.owner_places);
    return numbers;
}
