#include "replay/phase_shares.h"

void shares_note_owner(struct image *image, uint32_t index)
{
    struct owner *owner = &image->process->owners.items[index];
    if (!owner->has_changed)
        array_push(&image->changed_owners, index);
    owner->has_changed = true;
}

void shares_note_counter(struct image *image, uint32_t index)
{
    struct counter *counter = &image->process->counters.items[index];
    if (!counter->has_changed)
        array_push(&image->changed_counters, index);
    counter->has_changed = true;
}

static uint64_t row_key(const struct image *image, const struct open_phase *open, uint32_t index)
{
    return map_pair(open - image->open_phases.items, index);
}

/* An owner's first row in a phase gives its counts at the start, as it had not changed before. */
static void raise_owner(struct image *image, struct open_phase *open, struct phase_owner share)
{
    struct phase_owner *row =
        array_keyed(&open->owners, &image->owner_rows, row_key(image, open, share.index));
    *row = row->name ? *row : share;
    raise_to(&row->peak_bytes, share.peak_bytes);
}

static void raise_counter(struct image *image, struct open_phase *open, struct phase_counter share)
{
    struct phase_counter *row =
        array_keyed(&open->counters, &image->counter_rows, row_key(image, open, share.index));
    *row = row->name ? *row : share;
    raise_to(&row->peak, share.peak);
}

static void fold_owner(struct image *image, struct open_phase *open, uint32_t index)
{
    struct owner *owner = &image->process->owners.items[index];
    if (open)
        raise_owner(image, open,
                    (struct phase_owner){owner->name, owner->folded_allocated.blocks,
                                         owner->folded_allocated.bytes, owner->recent_peak,
                                         .index = index});
    if (owner->live_bytes != owner->folded_bytes)
        array_push(
            &image->process->owner_steps,
            {image->phases_begun + 1, (int64_t)(owner->live_bytes - owner->folded_bytes), index});
    raise_to(&owner->peak_bytes, owner->recent_peak);
    owner->recent_peak = owner->folded_bytes = owner->live_bytes;
    owner->folded_allocated = (struct amount){owner->allocations, owner->allocated_bytes};
    owner->has_changed = false;
}

/* A step of 0 is kept too, since a counter exists from its first step on. */
static void fold_counter(struct image *image, struct open_phase *open, uint32_t index)
{
    struct counter *counter = &image->process->counters.items[index];
    if (open)
        raise_counter(image, open,
                      (struct phase_counter){counter->name, counter->recent_max, .index = index});
    array_push(&image->process->counter_steps,
               {image->phases_begun + 1, (int64_t)(counter->value - counter->folded_value), index});
    counter->folded_value = counter->recent_max = counter->value;
    counter->has_changed = false;
}

void shares_fold(struct image *image)
{
    struct open_phase *open = image->open_phases.count ? array_last(&image->open_phases) : NULL;
    ARRAY_EACH (index, &image->changed_owners)
        fold_owner(image, open, *index);
    ARRAY_EACH (index, &image->changed_counters)
        fold_counter(image, open, *index);
    image->changed_owners.count = image->changed_counters.count = 0;
}

void shares_close(struct image *image, struct open_phase *open, struct open_phase *parent)
{
    struct process *process = image->process;
    struct phase *phase = &process->phases.items[open->number - 1];
    ARRAY_EACH (start, &open->owners) {
        const struct owner *owner = &process->owners.items[start->index];
        map_remove(&image->owner_rows, row_key(image, open, start->index));
        if (parent)
            raise_owner(image, parent, *start);
        if (start->peak_bytes || owner->allocations != start->allocations)
            array_push(&phase->owners, {owner->name, owner->allocations - start->allocations,
                                        owner->allocated_bytes - start->allocated_bytes,
                                        start->peak_bytes, owner->live_bytes, start->index});
    }
    ARRAY_EACH (row, &open->counters) {
        map_remove(&image->counter_rows, row_key(image, open, row->index));
        if (parent)
            raise_counter(image, parent, *row);
        array_push(&phase->counters,
                   {row->name, row->peak, process->counters.items[row->index].value, row->index});
    }
    array_free(&open->owners);
    array_free(&open->counters);
}

void shares_finish(struct image *image)
{
    array_free(&image->changed_owners);
    array_free(&image->changed_counters);
    map_free(&image->owner_rows);
    map_free(&image->counter_rows);
}

/* Gives each row the index of its name, and drops a row whose name the process does not have. */
#define INDEX_ROWS(rows, by_name) \
    do { \
        size_t kept = 0; \
        ARRAY_EACH (row, rows) \
            if ((row->index = map_get(by_name, (uintptr_t)row->name) - 1) != UINT32_MAX) \
                (rows)->items[kept++] = *row; \
        (rows)->count = kept; \
    } while (0)

void shares_restore_process(struct process *process)
{
    CLEANUP(map_free) struct map owners = {0};
    CLEANUP(map_free) struct map counters = {0};
    for (size_t i = 0; i < process->owners.count; i++)
        *map_slot(&owners, (uintptr_t)process->owners.items[i].name) = i + 1;
    for (size_t i = 0; i < process->counters.count; i++)
        *map_slot(&counters, (uintptr_t)process->counters.items[i].name) = i + 1;
    ARRAY_EACH (phase, &process->phases) {
        INDEX_ROWS(&phase->owners, &owners);
        INDEX_ROWS(&phase->counters, &counters);
    }
    ARRAY_EACH (step, &process->owner_steps)
        process->owners.items[step->index].folded_bytes += step->change;
    ARRAY_EACH (step, &process->counter_steps)
        process->counters.items[step->index].folded_value += step->change;
}

/* A keyframe may give an open phase's rows by position, and leave out the last if they are 0. */
static void name_rows(const struct process *process, struct open_phase *open)
{
    if (open->owners.count && !open->owners.items->name)
        for (size_t i = 0; i < process->owners.count; i++)
            array_at(&open->owners, i)->name = process->owners.items[i].name;
    for (size_t i = 0; i < open->counter_peaks.count; i++)
        array_push(&open->counters,
                   {process->counters.items[i].name, .peak = open->counter_peaks.items[i]});
    array_free(&open->counter_peaks);
}

void shares_restore_image(struct image *image)
{
    struct process *process = image->process;
    ARRAY_EACH (open, &image->open_phases) {
        struct open_phase stored = *open;
        *open = (struct open_phase){.number = stored.number};
        name_rows(process, &stored);
        INDEX_ROWS(&stored.owners, &image->owner_by_name);
        INDEX_ROWS(&stored.counters, &image->counter_by_name);
        ARRAY_EACH (row, &stored.owners)
            raise_owner(image, open, *row);
        ARRAY_EACH (row, &stored.counters)
            raise_counter(image, open, *row);
        array_free(&stored.owners);
        array_free(&stored.counters);
    }
    for (size_t i = 0; i < process->owners.count; i++) {
        struct owner *owner = &process->owners.items[i];
        owner->folded_allocated = (struct amount){owner->allocations, owner->allocated_bytes};
        if (owner->recent_peak != owner->live_bytes || owner->live_bytes != owner->folded_bytes)
            shares_note_owner(image, i);
    }
    for (size_t i = 0; i < process->counters.count; i++)
        shares_note_counter(image, i);
}
