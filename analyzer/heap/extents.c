#include "heap/extents.h"

#include <assert.h>

enum {
    RUN_MAX = 128
};

#define OPEN_GAP(array, index) \
    (array_add(array), memmove((array)->items + (index) + 1, (array)->items + (index), \
                               ((array)->count - 1 - (index)) * sizeof *(array)->items))
#define CLOSE_GAP(array, index) \
    ((array)->count--, memmove((array)->items + (index), (array)->items + (index) + 1, \
                               ((array)->count - (index)) * sizeof *(array)->items))

/* The set must not be empty. */
static struct extent_run *run_for(const extent_set *set, uint64_t address)
{
    return array_last_at_most(set, start, address) ?: set->items;
}

static size_t index_after(const struct extent_run *run, uint64_t address)
{
    const struct extent *before = array_last_at_most(&run->list, start, address);
    return before ? before - run->list.items + (before->end <= address) : 0;
}

const struct extent *extents_first_after(const extent_set *set, uint64_t address)
{
    if (!set->count)
        return NULL;
    const struct extent_run *run = run_for(set, address);
    size_t index = index_after(run, address);
    if (index < run->list.count)
        return &run->list.items[index];
    return run == array_last(set) ? NULL : run[1].list.items;
}

const struct extent *extents_find(const extent_set *set, uint64_t address)
{
    const struct extent *extent = extents_first_after(set, address);
    return extent && extent->start <= address ? extent : NULL;
}

static void insert(extent_set *set, struct extent extent)
{
    struct extent_run *run = set->count ? run_for(set, extent.start) : array_add(set);
    size_t index = index_after(run, extent.start);
    assert(extent.start < extent.end);
    assert(index == run->list.count || extent.end <= run->list.items[index].start);
    OPEN_GAP(&run->list, index);
    run->list.items[index] = extent;
    run->start = run->list.items[0].start;
    if (run->list.count < RUN_MAX)
        return;

    struct extent_run upper = {.start = run->list.items[RUN_MAX / 2].start};
    array_append(&upper.list, run->list.items + RUN_MAX / 2, RUN_MAX / 2);
    run->list.count = RUN_MAX / 2;
    size_t place = run - set->items + 1;
    OPEN_GAP(set, place);
    set->items[place] = upper;
}

static void erase(extent_set *set, uint64_t start)
{
    struct extent_run *run = run_for(set, start);
    size_t index = index_after(run, start), place = run - set->items;
    CLOSE_GAP(&run->list, index);
    if (run->list.count) {
        run->start = run->list.items[0].start;
    } else {
        array_free(&run->list);
        CLOSE_GAP(set, place);
    }
}

void extents_remove(extent_set *set, uint64_t start, uint64_t end)
{
    const struct extent *next;
    while (start < end && (next = extents_first_after(set, start)) && next->start < end) {
        struct extent old = *next;
        erase(set, old.start);
        if (old.start < start)
            insert(set, (struct extent){old.start, start, old.block});
        if (old.end > end)
            insert(set, (struct extent){end, old.end, old.block});
    }
}

void extents_add(extent_set *set, struct extent extent)
{
    extents_remove(set, extent.start, extent.end);
    if (extent.start < extent.end)
        insert(set, extent);
}

extent_set extents_copy(const extent_set *set)
{
    extent_set copy = {0};
    ARRAY_EACH (run, set) {
        struct extent_run *twin = array_add(&copy);
        twin->start = run->start;
        array_append(&twin->list, run->list.items, run->list.count);
    }
    return copy;
}

void extents_free(extent_set *set)
{
    ARRAY_EACH (run, set)
        array_free(&run->list);
    array_free(set);
}
