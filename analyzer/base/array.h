/* Growable arrays of any type. A zeroed ARRAY is empty. Growing one moves its items. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

#define ARRAY(type) \
    struct { \
        type *items; /* NOLINT(bugprone-macro-parentheses): a type */ \
        size_t count, capacity; \
    }

#define ARRAY_EACH(item, array) \
    for (__typeof__((array)->items) item = (array)->items, /* NOLINT: a declaration */ \
         item##_end = (item) ? (item) + (array)->count : NULL; \
         (item) != item##_end; (item)++)

/* Grows the array with zeroed items until it has at least `wanted`. */
#define array_extend(array, wanted) \
    ({ \
        size_t wanted_ = (wanted); \
        if (wanted_ > (array)->count) \
            (array)->items = array_grow((array)->items, &(array)->count, &(array)->capacity, \
                                        wanted_, sizeof(__typeof__(*(array)->items))); \
    })

/* The address of an item, which is made, zeroed, if the array was shorter. */
#define array_at(array, index) \
    ({ \
        size_t index_ = (index); \
        array_extend(array, index_ + 1); \
        &(array)->items[index_]; \
    })

#define array_add(array) array_at(array, (array)->count)

#define array_push(array, ...) \
    ({ \
        __typeof__(*(array)->items) item_ = __VA_ARGS__; \
        *array_add(array) = item_; \
    })

#define array_append(array, source, length) \
    ({ \
        size_t start_ = (array)->count, length_ = (length); \
        array_extend(array, start_ + length_); \
        if (length_) \
            memcpy((array)->items + start_, source, \
                   length_ * sizeof(__typeof__(*(array)->items))); \
    })

#define array_last(array) (&(array)->items[(array)->count - 1])

#define array_sort(array, compare) \
    ({ \
        if ((array)->count > 1) \
            qsort((array)->items, (array)->count, sizeof(__typeof__(*(array)->items)), compare); \
    })

#define array_free(array) (free((array)->items), (void)memset(array, 0, sizeof *(array)))

/* -1, 0 or 1, for comparison functions. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

void *array_grow(void *items, size_t *count, size_t *capacity, size_t wanted, size_t item_size)
    __attribute__((returns_nonnull));
