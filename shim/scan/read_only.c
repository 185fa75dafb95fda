#include "scan/read_only.h"

#include <stdatomic.h>

/* A slot is claimed by setting `start`, and is valid once `end` is set too. */
static struct slot {
    _Atomic uintptr_t start, end;
} slots[256];
static _Atomic size_t slots_used;

void read_only_add(struct span span)
{
    for (size_t i = 0; i < COUNT_OF(slots); i++) {
        if (!atomic_compare_exchange_strong(&slots[i].start, &(uintptr_t){0}, span.start))
            continue;
        for (size_t used = slots_used; used <= i;)
            atomic_compare_exchange_weak(&slots_used, &used, i + 1);
        slots[i].end = span.end;
        return;
    }
}

static struct slot *find(struct span span)
{
    for (struct slot *slot = slots; slot < slots + slots_used; slot++)
        if (spans_overlap(span, (struct span){slot->start, slot->end}))
            return slot;
    return NULL;
}

void read_only_forget(struct span span)
{
    for (struct slot *slot; (slot = find(span));)
        if (atomic_exchange(&slot->end, 0))
            slot->start = 0;
}

bool read_only_overlaps(struct span span)
{
    return find(span);
}
