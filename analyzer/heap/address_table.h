/* Items of any type by address, for code that keeps something of its own about each live block. The
 * type has an `address` field, which is 0 in a vacant item. A zeroed table is empty. */
#pragma once

#include "base/array.h"
#include "base/map.h"

#define ADDRESS_TABLE(type) \
    struct { \
        ARRAY(type) list; \
        ARRAY(uint32_t) vacant; /* places in the list, plus one */ \
        struct map index; \
    }

/* Null if no item has this address. */
#define address_table_find(table, address) \
    ({ \
        uint32_t found_ = map_get(&(table)->index, address); \
        found_ ? &(table)->list.items[found_ - 1] : NULL; \
    })

/* Adds an item, in place of any at its address. Items may move. */
#define address_table_put(table, ...) \
    ({ \
        __typeof__(*(table)->list.items) new_ = __VA_ARGS__; \
        uint32_t *number_ = map_slot(&(table)->index, new_.address); \
        if (!*number_) \
            *number_ = (table)->vacant.count ? (table)->vacant.items[--(table)->vacant.count] \
                                             : (table)->list.count + 1; \
        *array_at(&(table)->list, *number_ - 1) = new_; \
    })

#define address_table_remove(table, item) \
    ({ \
        array_push(&(table)->vacant, map_remove(&(table)->index, (item)->address)); \
        (item)->address = 0; \
    })

#define address_table_free(table) \
    (array_free(&(table)->list), array_free(&(table)->vacant), map_free(&(table)->index))
