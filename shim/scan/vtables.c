#include "scan/vtables.h"

#include <link.h>
#include <string.h>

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

struct type_info {
    uintptr_t vtable, name;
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

static bool read_all(uintptr_t address, void *buffer, size_t size)
{
    return pages_read(vtables.pages, address, buffer, size) == size;
}

static bool read_head(uintptr_t address, struct vtable_head *head)
{
    return read_all(address - offsetof(struct vtable_head, first_function), head, sizeof *head) &&
           !head->offset_to_top;
}

/* A type_info is itself an object, of one of the classes in the namespace __cxxabiv1. */
static bool is_type_info(const struct type_info *info)
{
    static const char abi[] = "N10__cxxabiv1";
    struct vtable_head head;
    struct type_info own;
    char name[sizeof abi - 1];
    return read_head(info->vtable, &head) && read_all(head.type_info, &own, sizeof own) &&
           read_all(own.name, name, sizeof name) && memcmp(name, abi, sizeof name) == 0;
}

/* Without RTTI, a C struct of function pointers can pass too. */
static bool is_vtable(uintptr_t address, uintptr_t *name)
{
    struct vtable_head head;
    struct type_info info;
    if (!read_head(address, &head))
        return false;
    if (!head.type_info)
        return spans_find(&vtables.regions->code, head.first_function);
    if (!spans_find(&vtables.regions->constants, head.type_info) ||
        !read_all(head.type_info, &info, sizeof info) || !is_type_info(&info))
        return false;
    *name = info.name;
    return true;
}

static uint32_t define(uintptr_t address, uintptr_t name)
{
    struct dl_find_object module, of_name;
    uint64_t key = _dl_find_object((void *)address, &module) == 0 ? modules_key(&module) : 0;
    if (!key)
        return 0;
    uintptr_t bias = module.dlfo_link_map->l_addr;
    bool has_name = _dl_find_object((void *)name, &of_name) == 0 &&
                    of_name.dlfo_link_map == module.dlfo_link_map;
    wanted_add_vtable(key, address - bias, has_name ? name - bias : 0);
    NOTE(vtables.lane, NOTE_VTABLE, .numbers = {++vtables.count, key, address - bias});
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
    uintptr_t name = 0;
    uint32_t number = is_vtable(word, &name) ? define(word, name) : 0;
    cache_put(&vtables.numbers, word, number + 1);
    return number;
}
