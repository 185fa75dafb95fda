#include "base/array.h"

void *array_reserve(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    *capacity = MAX(wanted, *capacity + *capacity / 2 + 4);
    return reallocate(items, *capacity, item_size);
}
