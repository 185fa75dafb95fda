#include "scan/variables.h"

#include "base/glibc.h"
#include "base/host.h"
#include "writer/modules.h"
#include "writer/wanted.h"

/* A module's part of the static thread-local data, relative to a thread's pointer. */
struct thread_local_block {
    uint64_t module_key;
    struct span span;
};

static struct {
    struct thread_local_block *items;
    size_t count, capacity;
} blocks;

/* What libc and the loader keep is of no use to a program's author, and costly to look up. */
static bool is_programs_data(const struct region *region)
{
    return region->kind == RANGE_STATIC && region->whose &&
           !span_has(host.libc, region->span.start) && !span_has(host.loader, region->span.start);
}

static struct span thread_locals_at(uintptr_t address)
{
    struct dl_find_object module;
    if (_dl_find_object((void *)address, &module) != 0)
        return (struct span){0};
    return glibc_static_thread_locals(module.dlfo_link_map, modules_thread_local_bytes(&module));
}

void variables_start(struct lane *lane, const struct regions *regions)
{
    blocks.count = 0;
    if (!span_has(thread_locals_at(host.libc.start), (uintptr_t)&errno - arch_thread_pointer()))
        return;
    uint64_t last_key = 0;
    for (size_t i = 0; i < regions->count; i++) {
        const struct region *region = &regions->items[i];
        if (!is_programs_data(region) || region->whose == last_key)
            continue;
        last_key = region->whose;
        struct span span = thread_locals_at(region->span.start);
        if (span.start == span.end ||
            !memory_grow(&blocks.items, &blocks.capacity, blocks.count + 1, sizeof *blocks.items))
            continue;
        blocks.items[blocks.count++] = (struct thread_local_block){last_key, span};
        NOTE(lane, NOTE_THREAD_LOCALS,
             .numbers = {last_key, zigzag((intptr_t)span.start), span.end - span.start});
    }
}

bool variables_in(const struct region *region)
{
    return is_programs_data(region) || (region->kind == RANGE_THREAD_LOCAL && region->whose);
}

void variables_want(const struct region *region, uintptr_t address)
{
    address -= region->bias;
    if (region->kind == RANGE_STATIC) {
        wanted_add(WANTED_GLOBAL, region->whose, address);
        return;
    }
    for (size_t i = 0; i < blocks.count; i++)
        if (span_has(blocks.items[i].span, address))
            wanted_add(WANTED_THREAD_LOCAL, blocks.items[i].module_key,
                       address - blocks.items[i].span.start);
}
