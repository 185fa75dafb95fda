#include "scan/regions.h"

#include <link.h>
#include <string.h>

#include "base/host.h"
#include "base/proc.h"
#include "base/text.h"
#include "scan/read_only.h"
#include "writer/modules.h"

enum {
    GUARD_BYTES_MAX = 1 << 20
};

_Atomic bool pool_pieces_declared;

struct listing {
    struct regions *regions;
    uintptr_t guard_end; /* of the last mapping, if it looked like a stack's guard */
    /* Under qemu-user, /proc lists the emulator's mappings, and [stack] and [heap] are its own. The
     * emulator's memory is recognized by the program's being unable to read it. */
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

/* Splits the region that covers the address. Returns the index of the first one from there on. */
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

void regions_mark_thread_locals(struct regions *regions, struct span span, uint32_t tid,
                                uintptr_t thread_pointer)
{
    regions_mark(regions, span, RANGE_THREAD_LOCAL, tid);
    for (size_t i = first_after(regions, span.start);
         i < regions->count && regions->items[i].span.end <= span.end; i++)
        regions->items[i].bias = thread_pointer;
}

/* A vtable is full of addresses. So in a module that can be loaded anywhere, it lies in the part
 * that is made read-only after relocation. Lack of memory here costs only types. */
static void add_read_only(struct regions *regions, const struct vma *vma,
                          const struct dl_find_object *module)
{
    if (vma->executable)
        spans_append(&regions->code, vma->span);
    if (!module->dlfo_link_map->l_addr || spans_overlap(vma->span, modules_relro(module)))
        spans_append(&regions->constants, vma->span);
}

/* A module's zero-filled data is anonymous, and the kernel may have merged it with what follows. */
static void mark_module(struct regions *regions, const struct dl_find_object *module)
{
    struct region *region = &regions->items[regions->count - 1];
    struct span span = {region->span.start, page_up((uintptr_t)module->dlfo_map_end)};
    if (region->backing == BACKING_FILE)
        region->backing = BACKING_MODULE;
    region->bias = module->dlfo_link_map->l_addr;
    if (span_has(host.shim, span.start))
        regions_mark(regions, span, RANGE_SHIM, 0);
    else
        regions_mark(regions, span,
                     span_has(host.allocator_library, span.start) ? RANGE_ALLOCATOR : RANGE_STATIC,
                     modules_describe_data(module));
}

/* If a segment does not start on a page boundary, its mapping's first byte is in no module. */
static bool find_module(const struct vma *vma, struct dl_find_object *module)
{
    size_t searched = vma->anonymous ? 0 : page_bytes();
    for (size_t offset = 0; offset <= searched; offset += PAGE_BYTES_MIN)
        if (_dl_find_object((void *)(vma->span.start + offset - (offset > 0)), module) == 0)
            return true;
    return false;
}

/* Shared memory that has no file name, so that only its mappings and descriptors keep it alive. */
static bool is_nameless_memory(const char *path)
{
    static const char *const starts[] = {"/dev/zero", "/memfd:", "/SYSV", "/anon_hugepage",
                                         "[anon_shmem"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (text_skip(&path, starts[i]))
            return true;
    return false;
}

static enum backing backing_of(const struct vma *vma)
{
    const char *path = vma->path;
    if (vma->shared)
        return is_nameless_memory(path) || text_skip(&path, "/dev/shm/") ? BACKING_SHARED_MEMORY
                                                                         : BACKING_SHARED_FILE;
    return !vma->anonymous                    ? BACKING_FILE
           : vma->untouched                   ? BACKING_UNTOUCHED
           : !vma->readable && !vma->writable ? BACKING_FORBIDDEN
                                              : BACKING_ANONYMOUS;
}

/* The vDSO and its data. */
static bool is_kernels(const struct vma *vma)
{
    return strncmp(vma->path, "[v", 2) == 0;
}

/* The part of a mapping that the program may have written to, even if it is read-only now. `module`
 * is null if the mapping does not belong to a module. */
static struct span data_of(const struct vma *vma, const struct dl_find_object *module)
{
    struct span span = vma->span, none = {0};
    if (vma->writable)
        return span;
    if (vma->anonymous)
        return is_kernels(vma) ? none : span;
    if (vma->shared)
        return is_nameless_memory(vma->path) || (vma->may_write && !read_only_overlaps(span))
                   ? span
                   : none;
    /* What the loader, a debugger or the shim itself has written is not the program's. */
    if (!vma->has_own_pages || (module && vma->executable) || span_has(host.libc, span.start) ||
        span_has(host.allocator, span.start))
        return none;
    struct span relro = module ? modules_relro(module) : none;
    span.start = span_has(relro, span.start) ? relro.end : span.start;
    return span.start < span.end ? span : none;
}

static enum resident_kind resident_kind_of(const struct vma *vma, bool in_module)
{
    if (span_has(host.shim, vma->span.start) && !vma->anonymous)
        return RESIDENT_SHIM;
    if (vma->anonymous)
        return is_kernels(vma) ? RESIDENT_FILE : RESIDENT_ANONYMOUS;
    if (strstr(vma->path, SPOOL_SUFFIX))
        return RESIDENT_SHIM;
    if (in_module)
        return vma->writable ? RESIDENT_STATIC : RESIDENT_FILE;
    return backing_of(vma) == BACKING_SHARED_MEMORY ? RESIDENT_SHARED : RESIDENT_FILE;
}

static void add_resident(struct regions *regions, const struct vma *vma, bool in_module)
{
    if (!memory_grow(&regions->resident, &regions->resident_capacity, regions->resident_count + 1,
                     sizeof *regions->resident))
        regions->error = ENOMEM;
    else
        regions->resident[regions->resident_count++] = (struct resident_vma){
            vma->span, vma->resident, resident_kind_of(vma, in_module), vma->shares_pages};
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
    if (vma->resident)
        add_resident(regions, vma, in_module);
    if (strstr(vma->path, SPOOL_SUFFIX))
        return true;
    struct span data = data_of(vma, in_module ? &module : NULL);
    if (data.end && (vma->anonymous || !in_module || pool_pieces_declared) &&
        !spans_append(&regions->targets, data))
        regions->error = ENOMEM;
    if (in_module && vma->readable && !vma->writable && !vma->anonymous)
        add_read_only(regions, vma, &module);
    bool reserved = vma->anonymous && vma->untouched && !vma->readable && !vma->writable;
    if (!data.end || reserved || !make_room(regions))
        return !regions->error;

    regions->items[regions->count++] =
        (struct region){.span = data,
                        .stack_floor = guarded || is_stack ? vma->span.start : 0,
                        .kind = is_heap && host.heap_is_glibcs ? RANGE_ALLOCATOR : RANGE_UNKNOWN,
                        .backing = backing_of(vma),
                        .readable = vma->readable,
                        .swapped = vma->swapped};
    if (in_module)
        mark_module(regions, &module);
    return true;
}

static void list_once(struct listing *listing)
{
    static char buffer[PROC_BUFFER_BYTES];
    struct regions *regions = listing->regions;
    regions->count = regions->targets.count = regions->constants.count = regions->code.count = 0;
    regions->resident_count = 0;
    regions->error = 0;
    regions->unsure_of_stacks = false;
    int error = proc_each_vma(buffer, true, add_vma, listing);
    regions->error = error ? -error : regions->error;
}

/* From glibc 2.42 a stack's guard is not a separate mapping, so adjacent stacks are listed as
 * one. */
static void split_at_guards(struct regions *regions)
{
    struct pages pages = pages_open(NULL, 0);
    for (size_t i = 0; i < regions->count && !regions->error; i++) {
        struct region whole = regions->items[i];
        if (whole.kind != RANGE_UNKNOWN || whole.backing != BACKING_ANONYMOUS)
            continue;
        uintptr_t guard = pages_next_guard(&pages, whole.span), floor = guard + page_bytes();
        if (guard == whole.span.end)
            continue;
        i = split_at(regions, guard);
        size_t above = split_at(regions, floor);
        regions->items[i].backing = BACKING_UNTOUCHED;
        if (floor < whole.span.end)
            regions->items[above].stack_floor = floor;
    }
    pages_close(&pages);
}

void regions_list(struct regions *regions)
{
    struct listing listing = {.regions = regions};
    list_once(&listing);
    if (listing.emulated)
        list_once(&listing);
    split_at_guards(regions);
}
