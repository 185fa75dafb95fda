#include "unwind/recall.h"

#include <string.h>

#include "base/memory.h"

enum {
    WALKS_BEFORE_STORE = 256,
    CHECKS_MAX = RECALL_BYTES / sizeof(struct walk_check) / 32
};

void recall_reset(struct recall *recall)
{
    if (recall->store && recall->used)
        memset(recall->store->slots, 0, sizeof recall->store->slots);
    recall->used = 0;
}

static uint16_t keep(struct recall *recall, const struct walker *walker, uint32_t number)
{
    const struct walk_frame *frame = &walker->frames[walker->depth - 1];
    size_t count = frame->checks, padded = (count + CHECKS_AT_ONCE - 1) & -(size_t)CHECKS_AT_ONCE;
    size_t size = sizeof(struct known_stack) + padded * sizeof(struct walk_check);
    if (sizeof(struct known_stack) + recall->used + size > RECALL_BYTES)
        recall_reset(recall);
    size_t offset = sizeof(struct known_stack) + recall->used;
    recall->used += size;

    struct known_stack *known = (void *)&recall->store->bytes[offset];
    *known = (struct known_stack){frame->call, number, padded, frame->bp_matters};
    for (size_t i = 0; i < padded; i++)
        known->checks[i] = walker->checks[i < count ? count - 1 - i : 0];
    return offset;
}

void recall_learn(struct recall *recall, const struct walker *walker, uint32_t number)
{
    uint32_t last_number = recall->last_number;
    recall->last_number = number;
    if (unlikely(!recall->store) && ++recall->walks % WALKS_BEFORE_STORE == 0)
        recall->store = memory_take(sizeof *recall->store);
    struct recall_store *store = recall->store;
    if (!store || !walker->reusable || !walker->depth ||
        walker->frames[walker->depth - 1].checks > CHECKS_MAX)
        return;
    if (unlikely(recall->generation != walker->generation)) {
        recall_reset(recall);
        recall->generation = walker->generation;
    }

    /* A stack is kept once, whatever it follows. It is found again by a slot with no pc. */
    const struct call *call = &walker->frames[walker->depth - 1].call;
    uint16_t *own = recall_slot(store, number, 0, call->sp);
    const struct known_stack *known = (const void *)&store->bytes[*own];
    uint16_t offset = known->number == number && recall_confirm(known, call)
                          ? *own
                          : keep(recall, walker, number);
    *own = *recall_slot(store, last_number, call->pc, call->sp) = offset;
}
