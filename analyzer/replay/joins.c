/* Counts the threads that have ended and were never joined, whose stacks stay mapped. */
#include "replay/image.h"

static bool is_unjoined(const struct joinable *joinable)
{
    return joinable->ended && joinable->unjoined > 0;
}

/* Call it with -1 before a change, and with 1 after it. */
static void count(struct image *image, const struct joinable *joinable, int sign)
{
    struct totals *totals = &image->process->totals;
    if (is_unjoined(joinable)) {
        totals->unjoined_threads += sign;
        totals->unjoined_stack_bytes += sign * joinable->stack_bytes;
    }
}

void join_note(struct image *image, const struct event *event, const struct note *note)
{
    struct joins *joins = &image->joins;
    const uint64_t *n = note->numbers;
    struct joinable *joinable = array_keyed(&joins->list, &joins->by_handle, n[0]);
    count(image, joinable, -1);
    if (note->type == NOTE_JOINED) {
        joinable->unjoined--;
    } else {
        uint32_t tid = array_at(&image->lanes, event->lane)->tid;
        *joinable = (struct joinable){joinable->unjoined + 1, tid, dictionary_stack(image, n[1]),
                                      .stack_bytes = n[2]};
        *map_slot(&joins->running_by_tid, tid) = joinable - joins->list.items + 1;
    }
    joinable->handle = n[0];
    count(image, joinable, 1);
}

void joins_end_thread(struct image *image, uint32_t tid)
{
    struct joins *joins = &image->joins;
    if (!map_get(&joins->running_by_tid, tid))
        return;
    struct joinable *joinable = &joins->list.items[map_remove(&joins->running_by_tid, tid) - 1];
    count(image, joinable, -1);
    joinable->ended |= joinable->tid == tid;
    count(image, joinable, 1);
}

static int by_stack_bytes(const void *first, const void *second)
{
    const struct unjoined_site *a = first, *b = second;
    return COMPARE(b->stack_bytes, a->stack_bytes) ?: COMPARE(a->stack, b->stack);
}

void joins_finish(struct image *image)
{
    struct joins *joins = &image->joins;
    struct map index = {0};
    ARRAY_EACH (joinable, &joins->list) {
        if (!is_unjoined(joinable))
            continue;
        struct unjoined_site *site =
            array_keyed(&image->process->unjoined_sites, &index, joinable->stack);
        *site = (struct unjoined_site){joinable->stack, site->threads + 1,
                                       site->stack_bytes + joinable->stack_bytes};
    }
    array_sort(&image->process->unjoined_sites, by_stack_bytes);
    map_free(&index);
    array_free(&joins->list);
    map_free(&joins->by_handle);
    map_free(&joins->running_by_tid);
}
