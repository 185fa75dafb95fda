/* A priority queue of pointers, the lowest key first. A zeroed one is empty. */
#pragma once

#include <assert.h>
#include <stdint.h>

#include "base/array.h"

struct queue_item {
    uint64_t key;
    void *value;
};

typedef ARRAY(struct queue_item) queue;

/* Gives the first item a new key, which may move it back. */
static inline void queue_rekey(queue *items, uint64_t key)
{
    assert(items->count);
    struct queue_item *heap = items->items, moved = {key, heap[0].value};
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < items->count; at = child) {
        child += child + 1 < items->count && heap[child + 1].key < heap[child].key;
        if (heap[child].key >= key)
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

static inline uint64_t queue_first_key(const queue *items)
{
    return items->count ? items->items[0].key : UINT64_MAX;
}

static inline uint64_t queue_second_key(const queue *items)
{
    uint64_t left = items->count > 1 ? items->items[1].key : UINT64_MAX;
    return items->count > 2 ? MIN(left, items->items[2].key) : left;
}

static inline void queue_push(queue *items, uint64_t key, void *value)
{
    size_t at = items->count;
    array_extend(items, at + 1);
    for (; at && items->items[(at - 1) / 2].key > key; at = (at - 1) / 2)
        items->items[at] = items->items[(at - 1) / 2];
    items->items[at] = (struct queue_item){key, value};
}

static inline void queue_pop(queue *items)
{
    assert(items->count);
    items->items[0] = items->items[--items->count];
    if (items->count)
        queue_rekey(items, items->items[0].key);
}
