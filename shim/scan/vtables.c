#include "scan/vtables.h"

#include <link.h>

#include "writer/modules.h"
#include "writer/wanted.h"

/* Each look costs a system call, and a heap may point at millions of different constants. */
enum {
    LOOKS_MAX = 1 << 15
};

/* The words around a vtable's address point, in the Itanium C++ ABI. */
struct vtable_head {
    uintptr_t offset_to_top; /* 0 for the pointer at the start of an object */
    uintptr_t type_info;     /* 0 with -fno-rtti */
    uintptr_t first_function;
};

static struct {
    struct lane *lane;
    const struct regions *regions;
    struct pages *pages;
    struct cache numbers; /* by address, plus one */
    uint32_t count, looks;
} vtables;

void vtables_start(struct lane *lane, const struct regions *regions, struct pages *pages)
{
    vtables.lane = lane;
    vtables.regions = regions;
    vtables.pages = pages;
    vtables.count = vtables.looks = 0;
    vtables.numbers.writing = false; /* A fork may have copied it in the middle of a write. */
    cache_forget(&vtables.numbers, (struct span){0, UINTPTR_MAX});
}

static bool looks_like_vtable(uintptr_t address)
{
    struct vtable_head head;
    uintptr_t start = address - offsetof(struct vtable_head, first_function);
    if (pages_read(vtables.pages, start, &head, sizeof head) != sizeof head || head.offset_to_top)
        return false;
    return head.type_info ? spans_find(&vtables.regions->constants, head.type_info)
                          : spans_find(&vtables.regions->code, head.first_function);
}

static uint32_t define(uintptr_t address)
{
    struct dl_find_object module;
    uint64_t key = _dl_find_object((void *)address, &module) == 0 ? modules_key(&module) : 0;
    if (!key)
        return 0;
    address -= module.dlfo_link_map->l_addr;
    wanted_add(WANTED_VTABLE, key, address);
    wanted_flush();
    NOTE(vtables.lane, NOTE_VTABLE, .numbers = {++vtables.count, key, address});
    return vtables.count;
}

uint32_t vtables_number(uintptr_t word)
{
    if (word % sizeof word)
        return 0;
    uint64_t known = cache_get(&vtables.numbers, word);
    if (known)
        return known - 1;
    if (vtables.looks == LOOKS_MAX || !spans_find(&vtables.regions->constants, word))
        return 0;
    vtables.looks++;
    uint32_t number = looks_like_vtable(word) ? define(word) : 0;
    cache_put(&vtables.numbers, word, number + 1);
    return number;
}
