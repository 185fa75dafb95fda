#include "base/queue.h"

void queue_push(queue *items, uint64_t key, void *value)
{
    size_t at = items->count;
    array_extend(items, at + 1);
    for (; at && items->items[(at - 1) / 2].key > key; at = (at - 1) / 2)
        items->items[at] = items->items[(at - 1) / 2];
    items->items[at] = (struct queue_item){key, value};
}

void queue_pop(queue *items)
{
    items->items[0] = items->items[--items->count];
    if (items->count)
        queue_rekey(items, items->items[0].key);
}
