#include "model/shares.h"

static void change_level(struct level_cursor *cursor, uint32_t index, uint64_t change, int steps)
{
    struct level *level = array_at(&cursor->levels, index);
    if (!level->is_listed)
        array_push(&cursor->listed, index);
    *level = (struct level){level->value + change, level->steps + steps, true};
}

void levels_seek(struct level_cursor *cursor, uint64_t serial)
{
    const struct level_step *steps = cursor->steps->items;
    size_t at = cursor->position;
    for (; at && steps[at - 1].serial > serial; at--)
        change_level(cursor, steps[at - 1].index, -(uint64_t)steps[at - 1].change, -1);
    for (; at < cursor->steps->count && steps[at].serial <= serial; at++)
        change_level(cursor, steps[at].index, steps[at].change, 1);
    cursor->position = at;
}

uint64_t level_of(const struct level_cursor *cursor, uint32_t index)
{
    return index < cursor->levels.count ? cursor->levels.items[index].value : 0;
}

void level_cursor_free(struct level_cursor *cursor)
{
    array_free(&cursor->levels);
    array_free(&cursor->listed);
}

struct share_reader share_reader_of(const struct process *process)
{
    return (struct share_reader){
        process, {.steps = &process->owner_steps}, .counter_levels.steps = &process->counter_steps};
}

/* What did not change in that phase still has the level that it had then. */
struct share_reader share_reader_of_latest(const struct process *process)
{
    static const level_steps none;
    struct share_reader reader = {process, {.steps = &none}, .counter_levels.steps = &none};
    for (size_t i = 0; i < process->owners.count; i++)
        if (process->owners.items[i].live_bytes)
            change_level(&reader.owner_levels, i, process->owners.items[i].live_bytes, 1);
    for (size_t i = 0; i < process->counters.count; i++)
        change_level(&reader.counter_levels, i, process->counters.items[i].value, 1);
    return reader;
}

void share_reader_free(struct share_reader *reader)
{
    level_cursor_free(&reader->owner_levels);
    level_cursor_free(&reader->counter_levels);
    array_free(&reader->owners);
    array_free(&reader->counters);
}

static struct phase_owner idle_owner(const struct share_reader *reader, const struct phase *phase,
                                     uint32_t index)
{
    uint64_t level = level_of(&reader->owner_levels, index);
    return (struct phase_owner){reader->process->owners.items[index].name, .peak_bytes = level,
                                .end_bytes = phase->merged.count ? 0 : level, .index = index};
}

const struct phase_owner *shares_owner(struct share_reader *reader, const struct phase *phase,
                                       const struct owner *owner)
{
    uint32_t index = owner - reader->process->owners.items;
    const struct phase_owner *changed = array_find(&phase->owners, index, index);
    levels_seek(&reader->owner_levels, phase->serial);
    reader->owner = changed ? *changed : idle_owner(reader, phase, index);
    /* A merged phase may have the owner's row from a later occurrence than its first. */
    raise_to(&reader->owner.peak_bytes, level_of(&reader->owner_levels, index));
    return &reader->owner;
}

/* Takes the indexes that have no level off the list, so that they cost later phases nothing. */
static void list_levels(struct level_cursor *cursor, const struct phase *phase, bool with_zeros)
{
    size_t kept = 0;
    levels_seek(cursor, phase->serial);
    ARRAY_EACH (index, &cursor->listed) {
        struct level *level = &cursor->levels.items[*index];
        level->is_listed = with_zeros ? level->steps : level->value;
        if (level->is_listed)
            cursor->listed.items[kept++] = *index;
    }
    cursor->listed.count = kept;
}

static int owners_by_index(const void *first, const void *second)
{
    const struct phase_owner *a = first, *b = second;
    return COMPARE(a->index, b->index);
}

static int counters_by_index(const void *first, const void *second)
{
    const struct phase_counter *a = first, *b = second;
    return COMPARE(a->index, b->index);
}

const phase_owners *shares_owners(struct share_reader *reader, const struct phase *phase)
{
    CLEANUP(map_free) struct map changed = {0};
    assert(!phase->merged.count);
    reader->owners.count = 0;
    ARRAY_EACH (owner, &phase->owners) {
        array_push(&reader->owners, *owner);
        *map_slot(&changed, owner->index) = true;
    }
    list_levels(&reader->owner_levels, phase, false);
    ARRAY_EACH (index, &reader->owner_levels.listed)
        if (!map_get(&changed, *index))
            array_push(&reader->owners, idle_owner(reader, phase, *index));
    array_sort(&reader->owners, owners_by_index);
    return &reader->owners;
}

const phase_counters *shares_counters(struct share_reader *reader, const struct phase *phase)
{
    CLEANUP(map_free) struct map changed = {0};
    reader->counters.count = 0;
    if (phase->merged.count)
        return &reader->counters;
    ARRAY_EACH (counter, &phase->counters) {
        array_push(&reader->counters, *counter);
        *map_slot(&changed, counter->index) = true;
    }
    list_levels(&reader->counter_levels, phase, true);
    ARRAY_EACH (index, &reader->counter_levels.listed) {
        int64_t level = (int64_t)level_of(&reader->counter_levels, *index);
        if (!map_get(&changed, *index))
            array_push(&reader->counters,
                       {reader->process->counters.items[*index].name, level, level, *index});
    }
    array_sort(&reader->counters, counters_by_index);
    return &reader->counters;
}
