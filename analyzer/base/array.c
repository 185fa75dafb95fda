#include "base/array.h"

void *array_grow(void *items, size_t *count, size_t *capacity, size_t wanted, size_t item_size)
{
    if (wanted > *capacity) {
        size_t roomy = *capacity + *capacity / 2 + 4;
        *capacity = wanted > roomy ? wanted : roomy;
        items = reallocate(items, *capacity, item_size);
    }
    memset((char *)items + *count * item_size, 0, (wanted - *count) * item_size);
    *count = wanted;
    return items;
}
