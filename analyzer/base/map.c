#include "base/map.h"

#include <assert.h>

#include "base/memory.h"
#include "format/hash.h"

struct map_slot {
    uint64_t key;
    uint32_t value;
} __attribute__((packed, aligned(4)));

static struct map_slot *find(const struct map *map, uint64_t key)
{
    size_t mask = map->capacity - 1;
    assert(map->count < map->capacity && !(map->capacity & mask));
    size_t index = hash_number(key) & mask;
    while (map->slots[index].value && map->slots[index].key != key)
        index = (index + 1) & mask;
    return &map->slots[index];
}

static void grow(struct map *map)
{
    struct map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : 16;
    map->slots = allocate(map->capacity, sizeof *map->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].value)
            *find(map, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

uint32_t map_get(const struct map *map, uint64_t key)
{
    return map->capacity ? find(map, key)->value : 0;
}

uint32_t *map_slot(struct map *map, uint64_t key)
{
    if (map->count * 4 >= map->capacity * 3)
        grow(map);
    struct map_slot *slot = find(map, key);
    if (!slot->value) {
        slot->key = key;
        map->count++;
    }
    return &slot->value;
}

/* A search stops at an empty slot, so later keys that had to pass the new hole move back into it.
 */
uint32_t map_remove(struct map *map, uint64_t key)
{
    struct map_slot *slots = map->slots;
    size_t mask = map->capacity - 1, hole = find(map, key) - slots;
    uint32_t value = slots[hole].value;
    assert(value);
    for (size_t next = (hole + 1) & mask; slots[next].value; next = (next + 1) & mask) {
        if (((next - hash_number(slots[next].key)) & mask) >= ((next - hole) & mask)) {
            slots[hole] = slots[next];
            hole = next;
        }
    }
    slots[hole].value = 0;
    map->count--;
    return value;
}

bool map_next(const struct map *map, size_t *cursor, uint64_t *key, uint32_t *value)
{
    for (*value = 0; !*value && *cursor < map->capacity; ++*cursor) {
        *key = map->slots[*cursor].key;
        *value = map->slots[*cursor].value;
    }
    return *value;
}

void map_free(struct map *map)
{
    free(map->slots);
    *map = (struct map){0};
}
