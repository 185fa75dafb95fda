#include "scan/regions.h"

#include <link.h>
#include <string.h>

#include "base/host.h"
#include "base/proc.h"
#include "writer/modules.h"

enum {
    GUARD_BYTES_MAX = 1 << 20
};

_Atomic bool pieces_declared;

struct listing {
    struct regions *regions;
    uintptr_t guard_end; /* of the last mapping, if it looked like a stack's guard */
    /* Under qemu-user the list is the emulator's, and so are the stack and the heap that it names.
     * Its own memory is told from the program's by being out of the program's reach. */
    bool emulated;
};

/* The first region that ends after an address. */
static size_t first_after(const struct regions *regions, uintptr_t address)
{
    size_t low = 0, high = regions->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (regions->items[middle].span.end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct region *regions_find(const struct regions *regions, uintptr_t address)
{
    size_t index = first_after(regions, address);
    return index < regions->count && regions->items[index].span.start <= address
               ? &regions->items[index]
               : NULL;
}

static bool make_room(struct regions *regions)
{
    if (!memory_grow(&regions->items, &regions->capacity, regions->count + 1,
                     sizeof(struct region)))
        regions->error = ENOMEM;
    return !regions->error;
}

/* Makes a region start at the address, if one covers it. Returns the first from there on. */
static size_t split_at(struct regions *regions, uintptr_t address)
{
    size_t index = first_after(regions, address);
    if (index == regions->count || regions->items[index].span.start >= address ||
        !make_room(regions))
        return index;
    struct region *region = &regions->items[index];
    memmove(region + 1, region, (regions->count++ - index) * sizeof *region);
    region[0].span.end = region[1].span.start = address;
    return index + 1;
}

void regions_mark(struct regions *regions, struct span span, int kind, uint64_t whose)
{
    if (span.start >= span.end)
        return;
    size_t first = split_at(regions, span.start), end = split_at(regions, span.end);
    for (size_t i = first; i < end; i++) {
        regions->items[i].kind = kind;
        regions->items[i].whose = whose;
    }
}

static void add_target(struct regions *regions, struct span span)
{
    if (regions->target_count && regions->targets[regions->target_count - 1].end == span.start)
        regions->targets[regions->target_count - 1].end = span.end;
    else if (memory_grow(&regions->targets, &regions->target_capacity, regions->target_count + 1,
                         sizeof span))
        regions->targets[regions->target_count++] = span;
    else
        regions->error = ENOMEM;
}

/* A module's zero-filled data is anonymous, and the kernel may have merged it with what follows. */
static void mark_module(struct regions *regions, const struct dl_find_object *module)
{
    struct region *region = &regions->items[regions->count - 1];
    struct span span = {region->span.start, page_up((uintptr_t)module->dlfo_map_end)};
    if (region->backing == BACKING_OTHER)
        region->backing = BACKING_MODULE;
    region->bias = module->dlfo_link_map->l_addr;
    if (span_has(host.shim, span.start))
        regions_mark(regions, span, RANGE_SHIM, 0);
    else if (span_has(host.allocator, span.start) && !host.allocator_is_libc)
        regions_mark(regions, span, RANGE_ALLOCATOR, 0);
    else
        regions_mark(regions, span, RANGE_STATIC, modules_describe_data(module));
}

/* A segment that does not start on a page boundary is not found by its first byte. */
static bool find_module(const struct vma *vma, struct dl_find_object *module)
{
    size_t searched = vma->anonymous ? 0 : page_bytes();
    for (size_t offset = 0; offset <= searched; offset += PAGE_BYTES_MIN)
        if (_dl_find_object((void *)(vma->span.start + offset - (offset > 0)), module) == 0)
            return true;
    return false;
}

static bool add_vma(const struct vma *vma, void *context)
{
    struct listing *listing = context;
    struct regions *regions = listing->regions;
    bool guarded = listing->guard_end == vma->span.start;
    bool guards =
        !vma->readable && vma->anonymous && vma->span.end - vma->span.start <= GUARD_BYTES_MAX;
    listing->guard_end = guards ? vma->span.end : 0;

    struct dl_find_object module;
    bool in_module = find_module(vma, &module);
    bool is_stack = strcmp(vma->path, "[stack]") == 0, is_heap = strcmp(vma->path, "[heap]") == 0;
    if (listing->emulated) {
        is_stack = span_has(vma->span, host.initial_stack);
        is_heap = span_has(vma->span, SYS(SYS_brk, 0) - 1);
        if (vma->readable && !sys_readable(vma->span.start))
            return true;
    } else if (is_stack && !span_has(vma->span, host.initial_stack) &&
               !sys_readable(vma->span.end - sizeof(uintptr_t))) {
        listing->emulated = true;
        return false;
    }
    if (strstr(vma->path, SPOOL_SUFFIX))
        return true;
    /* A block or a table that the program has made read-only still holds what it holds. */
    bool is_data = vma->writable || (vma->anonymous && strncmp(vma->path, "[v", 2) != 0);
    if (is_data && (vma->anonymous || !in_module || pieces_declared))
        add_target(regions, vma->span);
    bool forbidden = !vma->readable && !vma->writable;
    if (!is_data || (forbidden && vma->untouched) || !make_room(regions))
        return !regions->error;

    regions->items[regions->count++] =
        (struct region){.span = vma->span,
                        .stack_floor = guarded || is_stack ? vma->span.start : 0,
                        .kind = is_heap && host.allocator_is_libc ? RANGE_ALLOCATOR : RANGE_UNKNOWN,
                        .backing = !vma->anonymous  ? BACKING_OTHER
                                   : vma->untouched ? BACKING_UNTOUCHED
                                   : forbidden      ? BACKING_FORBIDDEN
                                                    : BACKING_ANONYMOUS};
    if (in_module)
        mark_module(regions, &module);
    return true;
}

static void list_once(struct listing *listing)
{
    static char buffer[PROC_BUFFER_BYTES];
    struct regions *regions = listing->regions;
    regions->count = regions->target_count = 0;
    regions->error = 0;
    int error = proc_each_vma(buffer, true, add_vma, listing);
    regions->error = error ? -error : regions->error;
}

void regions_list(struct regions *regions)
{
    struct listing listing = {.regions = regions};
    list_once(&listing);
    if (listing.emulated)
        list_once(&listing);
}
