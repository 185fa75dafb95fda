/* Growable arrays of any type. A zeroed ARRAY is empty. Growing one moves its items. */
#pragma once

#include <string.h>

#include "base/memory.h"

#define ARRAY(type) \
    struct { \
        type *items; /* NOLINT(bugprone-macro-parentheses): a type */ \
        size_t count, capacity; \
    }

#define ARRAY_EACH(item, array) \
    for (__typeof__((array)->items + 0) item = (array)->items, /* NOLINT: a declaration */ \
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

/* In an array that is sorted by `field`, the last item whose field is at most `key`, or null. */
#define array_last_at_most(array, field, key) \
    ({ \
        size_t low_ = 0, high_ = (array)->count; \
        while (low_ < high_) { \
            size_t middle_ = low_ + (high_ - low_) / 2; \
            if ((array)->items[middle_].field <= (key)) \
                low_ = middle_ + 1; \
            else \
                high_ = middle_; \
        } \
        low_ ? &(array)->items[low_ - 1] : NULL; \
    })

/* The item for a key, by a map from keys to indexes. A new key adds a zeroed item to `array`. */
#define array_keyed(array, map, key) \
    ({ \
        uint32_t *number_ = map_slot(map, key); \
        if (!*number_) \
            *number_ = (array)->count + 1; \
        array_at(array, *number_ - 1); \
    })

/* In a short array, the item whose `field` equals `key`, or null. */
#define array_find(array, field, key) \
    ({ \
        size_t at_ = 0; \
        while (at_ < (array)->count && (array)->items[at_].field != (key)) \
            at_++; \
        at_ < (array)->count ? &(array)->items[at_] : NULL; \
    })

/* The same, but a missing item is added, zeroed apart from that field. */
#define array_named(array, field, key) \
    ({ \
        __typeof__((array)->items) named_ = array_find(array, field, key); \
        named_ = named_ ? named_ : array_add(array); \
        named_->field = (key); \
        named_; \
    })

#define array_sort(array, compare) \
    ({ \
        if ((array)->count > 1) \
            qsort((array)->items, (array)->count, sizeof(__typeof__(*(array)->items)), compare); \
    })

#define array_reverse(array) \
    ({ \
        for (size_t low_ = 0, high_ = (array)->count; low_ + 1 < high_; low_++, high_--) { \
            __typeof__(*(array)->items) swapped_ = (array)->items[low_]; \
            (array)->items[low_] = (array)->items[high_ - 1]; \
            (array)->items[high_ - 1] = swapped_; \
        } \
    })

/* Keeps the first `kept` items, and releases the spare capacity. */
#define array_trim(array, kept) \
    ({ \
        (array)->capacity = (array)->count = (kept); \
        (array)->items = \
            reallocate((array)->items, (array)->count, sizeof(__typeof__(*(array)->items))); \
    })

#define array_free(array) (free((array)->items), (void)memset(array, 0, sizeof *(array)))

/* Strings that the list owns. Any of them may be null. */
typedef ARRAY(char *) word_list;

static inline void word_list_free(word_list *words)
{
    ARRAY_EACH (word, words)
        free(*word);
    array_free(words);
}

/* How many of `count` entries to show under --top, for which 0 is all. */
static inline size_t shown_of(size_t count, size_t top)
{
    return top && top < count ? top : count;
}

/* Makes `*peak` at least `value`. */
#define raise_to(peak, value) \
    ({ \
        __typeof__(peak) peak_ = (peak); \
        __typeof__(*peak_) value_ = (value); \
        *peak_ = value_ > *peak_ ? value_ : *peak_; \
    })

/* -1, 0 or 1, for comparison functions. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline __attribute__((always_inline)) void *
array_grow(void *items, size_t *count, size_t *capacity, size_t wanted, size_t item_size)
{
    if (wanted > *capacity || !items)
        items = array_reserve(items, capacity, wanted, item_size);
    memset((char *)items + *count * item_size, 0, (wanted - *count) * item_size);
    *count = wanted;
    return items;
}
