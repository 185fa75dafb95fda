#include "scan/slack.h"

#include <stdatomic.h>

#include "base/memory.h"

/* A block's entry is at its address divided by 16. It is a byte, or for a block that is large
 * enough to need more and to have room for it, a word. A smaller block than 16 bytes has none. */
enum {
    GRANULE_BYTES = 16,
    WORD_FROM_BYTES = 256,
    AREA_BYTES = 4 << 20,
    AREAS_MAX = 1 << 15,
    PROBES_MAX = 64
};

struct area {
    uintptr_t number;
    uint8_t entries[AREA_BYTES / GRANULE_BYTES + sizeof(size_t)];
};

static struct area *_Atomic areas[AREAS_MAX];

static uint8_t *entry_of(const void *block, size_t usable, bool creates)
{
    uintptr_t number = (uintptr_t)block / AREA_BYTES;
    struct area *fresh = NULL;
    for (size_t probe = 0; probe < PROBES_MAX && usable >= GRANULE_BYTES; probe++) {
        struct area *_Atomic *slot = &areas[(number + probe) % AREAS_MAX], *area = *slot;
        if (!area) {
            fresh = fresh ?: creates ? memory_take(sizeof *fresh) : NULL;
            if (!fresh)
                return NULL;
            fresh->number = number;
            area = atomic_compare_exchange_strong(slot, &area, fresh) ? fresh : area;
        }
        if (area->number == number)
            return &area->entries[(uintptr_t)block % AREA_BYTES / GRANULE_BYTES];
    }
    return NULL;
}

size_t slack_put(const void *block, size_t usable, size_t slack)
{
    uint8_t *entry = entry_of(block, usable, true);
    if (entry && usable < WORD_FROM_BYTES)
        *entry = slack;
    else if (entry)
        __builtin_memcpy(entry, &slack, sizeof slack);
    return entry ? slack : 0;
}

size_t slack_get(const void *block, size_t usable)
{
    const uint8_t *entry = entry_of(block, usable, false);
    size_t slack = entry ? *entry : 0;
    if (entry && usable >= WORD_FROM_BYTES)
        __builtin_memcpy(&slack, entry, sizeof slack);
    return slack <= usable ? slack : 0;
}
