#include "base/memory.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

/* Two cache lines, which processors fetch as a pair: threads' objects must not share them. */
enum {
    ALIGNMENT = 128,
    SHARED_AREA_BYTES = 256 << 10
};

struct area {
    struct area *next;
    size_t size;
    _Atomic size_t used;
};

static struct area *_Atomic areas, *_Atomic shared_area;
static _Atomic size_t used_bytes;

static struct area *map_area(size_t size, size_t used)
{
    long address =
        SYS(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (address < 0)
        return NULL;
    struct area *area = (struct area *)address;
    *area = (struct area){.next = areas, .size = size, .used = ALIGNMENT + used};
    while (!atomic_compare_exchange_weak(&areas, &area->next, area)) {
    }
    return area;
}

void *memory_take(size_t size)
{
    size = (size + ALIGNMENT - 1) & -(size_t)ALIGNMENT;
    used_bytes += size;
    bool small = size <= SHARED_AREA_BYTES / 8;
    struct area *area = shared_area;
    if (small && area) {
        size_t offset = atomic_fetch_add(&area->used, size);
        if (offset + size <= area->size)
            return (char *)area + offset;
    }
    area = map_area(small ? SHARED_AREA_BYTES : page_up(ALIGNMENT + size), size);
    if (!area)
        return NULL;
    if (small)
        shared_area = area;
    return (char *)area + ALIGNMENT;
}

void memory_discard(void *memory, size_t size)
{
    uintptr_t start = page_up((uintptr_t)memory), end = page_down((uintptr_t)memory + size);
    if (start < end && SYS(SYS_madvise, start, end - start, MADV_DONTNEED) == 0)
        used_bytes -= end - start;
}

bool memory_grow(void *items_pointer, size_t *capacity, size_t wanted, size_t item_size)
{
    if (wanted <= *capacity)
        return true;
    size_t grown = *capacity ? *capacity : 16;
    while (grown < wanted)
        grown *= 2;
    void *old, *items = memory_take(grown * item_size);
    if (!items)
        return false;
    memcpy(&old, items_pointer, sizeof old);
    if (old)
        memcpy(items, old, *capacity * item_size);
    memcpy(items_pointer, &items, sizeof items);
    memory_discard(old, *capacity * item_size);
    *capacity = grown;
    return true;
}

void memory_each(void (*visit)(struct span))
{
    for (struct area *area = areas; area; area = area->next)
        visit((struct span){(uintptr_t)area, (uintptr_t)area + area->size});
}

size_t memory_used(void)
{
    return used_bytes;
}
