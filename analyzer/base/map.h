/* A hash map from any 64-bit key to a nonzero 32-bit value, usually an index plus one. A zeroed
 * map is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct map {
    struct map_slot *slots;
    size_t count, capacity;
};

/* The key's value, or 0. */
uint32_t map_get(const struct map *map, uint64_t key);

/* Where the key's value is kept. If it reads 0, the key is new and the caller must set it. The
 * pointer lasts until the next call. */
uint32_t *map_slot(struct map *map, uint64_t key);

/* Returns the value that the key had. It must have one. */
uint32_t map_remove(struct map *map, uint64_t key);

/* Gives each key and its value in turn, and then false. `*cursor` starts at 0. */
bool map_next(const struct map *map, size_t *cursor, uint64_t *key, uint32_t *value);

void map_free(struct map *map);

static inline uint64_t map_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}
