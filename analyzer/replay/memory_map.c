#include "replay/memory_map.h"

#include "replay/image.h"

/* Each pointer in thread-local data is compared with them all. The rest only lack names. */
enum {
    THREAD_LOCAL_BLOCKS_MAX = 1024
};

void memory_map_free(struct memory_map *memory)
{
    array_free(&memory->ranges);
    array_free(&memory->unread);
    array_free(&memory->sealed);
    array_free(&memory->thread_locals);
    array_free(&memory->root_regions);
}

static int by_start(const void *first, const void *second)
{
    return COMPARE(((const struct root_region *)first)->start,
                   ((const struct root_region *)second)->start);
}

void memory_map_take_root_regions(struct memory_map *memory)
{
    array_sort(&memory->image->root_regions, by_start);
    ARRAY_EACH (region, &memory->image->root_regions) {
        if (memory->root_regions.count && array_last(&memory->root_regions)->end >= region->start)
            raise_to(&array_last(&memory->root_regions)->end, region->end);
        else
            array_push(&memory->root_regions, {.start = region->start, .end = region->end});
    }
}

bool memory_map_in_root_region(const struct memory_map *memory, uint64_t address)
{
    const struct region *region = array_last_at_most(&memory->root_regions, start, address);
    return region && address < region->end && region->end - address >= sizeof(uint64_t);
}

void memory_map_add_thread_locals(struct memory_map *memory, const struct note *note)
{
    const uint64_t *n = note->numbers;
    if (memory->thread_locals.count < THREAD_LOCAL_BLOCKS_MAX)
        array_push(&memory->thread_locals, {n[0], unzigzag(n[1]), n[2]});
}

static struct holder thread_holder(const struct image *image, enum holder_kind kind, uint32_t tid)
{
    uint32_t number = map_get(&image->thread_by_tid, tid);
    const char *name = number ? image->process->threads.items[number - 1].name : NULL;
    return (struct holder){kind, tid, .name = name};
}

uint32_t memory_map_thread(const struct memory_map *memory, enum holder_kind kind, uint32_t tid)
{
    return graph_holder(memory->graph, thread_holder(memory->image, kind, tid));
}

/* If no symbol covers the address, the offset is from the start of the module. */
static struct spot in_module(const struct memory_map *memory, const struct region *range,
                             uint64_t address, bool with_type)
{
    struct run *run = memory->image->replay->run;
    uint32_t index = stacks_module(&run->stacks, range->whose);
    const struct module *module = &run->stacks.modules.items[index];
    const struct global_symbol *global = module_global_at(module, address - range->bias);
    struct holder holder = {HOLDER_GLOBAL, .name = global ? global->name : NULL,
                            .module = module->name};
    uint64_t offset = address - range->bias - (global ? global->address : 0);
    const struct static_variable *variable =
        global && with_type
            ? root_evidence_global(&run->root_evidence, range->whose, global->address)
            : NULL;
    if (variable) {
        holder.variable = variable->name;
        holder.type = variable->type;
        offset += variable->piece_offset;
    }
    return (struct spot){graph_holder(memory->graph, holder), offset,
                         .may_be_arena = module->flags & MODULE_LIBC,
                         .in_allocator = range->kind == RANGE_ALLOCATOR};
}

/* The variable at an offset from a thread's pointer, or null. `*offset` becomes that in it. */
static const struct static_variable *thread_local_at(const struct memory_map *memory,
                                                     uint64_t *offset)
{
    ARRAY_EACH (block, &memory->thread_locals) {
        uint64_t in_block = *offset - block->offset;
        if (in_block >= block->size)
            continue;
        const struct static_variable *variable = root_evidence_thread_local(
            &memory->image->replay->run->root_evidence, block->module_key, in_block);
        *offset = variable ? in_block - variable->address + variable->piece_offset : 0;
        return variable;
    }
    return NULL;
}

static struct spot in_thread_locals(const struct memory_map *memory, const struct region *range,
                                    uint64_t address, bool with_type)
{
    struct holder holder = thread_holder(memory->image, HOLDER_THREAD_LOCAL, range->whose);
    uint64_t offset = address - range->bias;
    const struct static_variable *variable = with_type ? thread_local_at(memory, &offset) : NULL;
    if (variable) {
        holder.variable = variable->name;
        holder.type = variable->type;
    }
    return (struct spot){graph_holder(memory->graph, holder), .offset = variable ? offset : 0};
}

static bool has_block(const struct graph *graph, uint64_t start, uint64_t end)
{
    const struct {
        const struct block *items;
        size_t count;
    } blocks = {graph->blocks, graph->first_piece};
    const struct block *last = array_last_at_most(&blocks, address, end - 1);
    return last && last->address >= start;
}

/* glibc unmaps an arena's empty heap by a call that no hook sees, and the program may have mapped
 * the same place by another. A heap that is still there has a live block, or begins where its
 * mapping does. */
static bool is_still_heap(const struct memory_map *memory, const struct region *range,
                          const struct extent *pages)
{
    const struct extent *first =
        extents_first_after(&memory->image->heap_pages.extents, range->start);
    return has_block(memory->graph, MAX(pages->start, range->start), MIN(pages->end, range->end)) ||
           first->start - range->start <= HEAP_PAGE_BYTES;
}

/* Whether an address is in the allocator's memory. That includes what the program mapped and gave
 * to the allocator, but not a part of the break that only shares a page with blocks. */
static bool is_allocators(const struct memory_map *memory, const struct region *range,
                          const struct mapping *mapping, uint64_t address)
{
    const struct image *image = memory->image;
    if (mapping ? mapping->allocators : range->kind == RANGE_ALLOCATOR)
        return true;
    const struct extent *pages =
        range->of_file ? NULL : extents_find(&image->heap_pages.extents, address);
    if (!pages)
        return false;
    return mapping ? (mapping->start | mapping->end) % HEAP_PAGE_BYTES == 0
                   : !(image->process->facts.flags & IMAGE_GLIBC) ||
                         is_still_heap(memory, range, pages);
}

uint32_t memory_map_earlier(const struct memory_map *memory)
{
    return graph_holder(memory->graph,
                        (struct holder){HOLDER_MAPPING, .name = memory->earlier_name});
}

/* After an attach, any part of the allocator's memory may be a block that no record made. */
static bool may_be_earlier(const struct memory_map *memory, const struct region *range,
                           const struct mapping *mapping, uint64_t address)
{
    return memory->earlier_name &&
           (mapping ? extents_find(&memory->image->heap_pages.extents, address) != NULL
                    : !range->of_file);
}

/* Memory of unknown origin is taken for the program's: a hit in it must not pass as residue. */
static struct spot in_mapping(const struct memory_map *memory, const struct region *range,
                              uint64_t address)
{
    const struct mapping *mapping = mappings_find(&memory->image->mappings, address);
    if (may_be_earlier(memory, range, mapping, address))
        return (struct spot){memory_map_earlier(memory), .may_be_arena = true};
    if (is_allocators(memory, range, mapping, address))
        return (struct spot){.node = graph_nothing(memory->graph)};
    struct holder holder = {HOLDER_MAPPING, .stack = mapping ? mapping->stack : STACK_EMPTY};
    return (struct spot){graph_holder(memory->graph, holder),
                         .offset = address - (mapping ? mapping->start : range->start),
                         .may_be_arena = !mapping && !range->of_file};
}

/* A heap of glibc's is its whole mapping, which a huge page may have filled beyond the blocks. */
static bool is_glibc_heap(const struct memory_map *memory, const struct region *range)
{
    const struct extent *first =
        extents_first_after(&memory->image->heap_pages.extents, range->start);
    return memory->image->process->facts.flags & IMAGE_GLIBC &&
           (range->kind == RANGE_ALLOCATOR ||
            (first && first->start - range->start <= HEAP_PAGE_BYTES));
}

static enum resident_part part_in_mapping(const struct memory_map *memory,
                                          const struct region *range, const struct mapping *mapping,
                                          uint64_t address)
{
    if (mapping && mapping->allocators) {
        /* One that has never had a block is for the allocator's own tables. */
        const struct extent *used =
            extents_first_after(&memory->image->heap_pages.extents, mapping->start);
        return used && used->start < mapping->end ? PART_KEPT : PART_OVERHEAD;
    }
    if (mapping)
        return is_allocators(memory, range, mapping, address) ? PART_KEPT : PART_MAPPINGS;
    if (is_glibc_heap(memory, range))
        return PART_KEPT;
    if (range->kind == RANGE_ALLOCATOR)
        return PART_OVERHEAD;
    return is_allocators(memory, range, NULL, address) ? PART_KEPT : PART_UNEXPLAINED;
}

static enum resident_part part_at(const struct memory_map *memory, const struct region *range,
                                  const struct mapping *mapping, uint64_t address)
{
    switch (range->kind) {
    case RANGE_STATIC:
        return PART_STATIC;
    case RANGE_THREAD_LOCAL:
    case RANGE_STACK:
    case RANGE_DEAD_STACK:
        return PART_STACKS;
    case RANGE_SHIM:
        return PART_SHIM;
    default:
        return range->kind == RANGE_ALLOCATOR && range->whose
                   ? PART_OVERHEAD
                   : part_in_mapping(memory, range, mapping, address);
    }
}

/* Ends the stretch where something from `start` to `end` begins or ends. Returns whether the
 * address is in that. */
static bool cut_at(struct stretch *stretch, uint64_t address, uint64_t start, uint64_t end)
{
    uint64_t edge = start > address ? start : end;
    stretch->end = edge > address ? MIN(stretch->end, edge) : stretch->end;
    return start <= address && address < end;
}

struct stretch memory_map_stretch(const struct memory_map *memory, uint64_t address)
{
    const struct image *image = memory->image;
    struct stretch stretch = {UINT64_MAX, .part = PART_UNEXPLAINED};
    const struct region *range = array_last_at_most(&memory->ranges, start, address);
    size_t next = range ? range - memory->ranges.items + (range->end <= address) : 0;
    range = next < memory->ranges.count ? &memory->ranges.items[next] : NULL;
    if (!range || !cut_at(&stretch, address, range->start, range->end))
        return stretch;
    stretch.range = range;

    next = mappings_first_after(&image->mappings, address);
    const struct mapping *mapping =
        next < image->mappings.list.count ? &image->mappings.list.items[next] : NULL;
    if (mapping && cut_at(&stretch, address, mapping->start, mapping->end))
        stretch.mapping = mapping;
    const struct extent *pages = extents_first_after(&image->heap_pages.extents, address);
    stretch.held_blocks = pages && cut_at(&stretch, address, pages->start, pages->end);
    stretch.part = part_at(memory, range, stretch.mapping, address);
    return stretch;
}

/* A pool can vanish with no event, as one in a function's frame or an unloaded library does. */
static bool is_still_pool(const struct memory_map *memory, const struct extent *piece,
                          uint64_t address)
{
    const struct region *range = array_last_at_most(&memory->ranges, start, address);
    if (range && address < range->end && range->kind == RANGE_STACK)
        return false;
    return piece->block || graph_block_at(memory->graph, address) == NO_NODE;
}

uint32_t memory_map_piece_at(const struct memory_map *memory, uint64_t address)
{
    const struct extent *extent = extents_find(&memory->image->pools.pieces, address);
    if (!extent)
        return NO_NODE;
    uint32_t piece = graph_block_at(memory->graph, address | PIECE_TAG);
    bool freed = piece == NO_NODE && is_still_pool(memory, extent, address);
    return freed ? graph_nothing(memory->graph) : piece;
}

static struct spot locate(const struct memory_map *memory, uint64_t address, bool with_type)
{
    const struct region *range = array_last_at_most(&memory->ranges, start, address);
    const struct region unlisted = {.start = address, .kind = RANGE_UNKNOWN};
    range = range && address < range->end ? range : &unlisted;
    switch (range->kind) {
    case RANGE_STATIC:
        return in_module(memory, range, address, with_type);
    case RANGE_THREAD_LOCAL:
        return in_thread_locals(memory, range, address, with_type);
    case RANGE_STACK:
        return (struct spot){memory_map_thread(memory, HOLDER_STACK, range->whose),
                             .stack_address = address};
    case RANGE_DEAD_STACK:
        return (struct spot){.node = graph_nothing(memory->graph)};
    case RANGE_ALLOCATOR:
        return range->whose ? in_module(memory, range, address, false)
                            : in_mapping(memory, range, address);
    default:
        return in_mapping(memory, range, address);
    }
}

struct spot memory_map_locate(const struct memory_map *memory, uint64_t address)
{
    return locate(memory, address, true);
}

uint32_t memory_map_holder_of_data(const struct memory_map *memory, uint64_t address)
{
    struct spot spot = locate(memory, address, false);
    return spot.in_allocator ? graph_nothing(memory->graph) : spot.node;
}

/* How many bytes of the blocks lie in some ranges. Both are in order of address. */
static uint64_t overlap(const struct graph *graph, const struct region *ranges, size_t count)
{
    uint64_t bytes = 0;
    size_t first = 0;
    for (const struct block *block = graph->blocks;
         first < count && block < graph->blocks + graph->first_piece; block++) {
        uint64_t end = block->address + block_extent(block);
        while (first < count && ranges[first].end <= block->address)
            first++;
        for (size_t i = first; i < count && ranges[i].start < end; i++)
            bytes += MIN(end, ranges[i].end) - MAX(block->address, ranges[i].start);
    }
    return bytes;
}

void memory_map_add_unread(struct memory_map *memory, struct region region, enum unread_kind kind)
{
    array_push(&memory->unread, region);
    if (kind == UNREAD_ON_DISK)
        memory->on_disk_bytes += region.end - region.start;
    else if (kind != UNREAD_UNWRITTEN &&
             memory_map_holder_of_data(memory, region.start) != graph_nothing(memory->graph))
        array_push(&memory->sealed, region);
}

void memory_map_count_unread(const struct memory_map *memory, struct checkpoint *checkpoint)
{
    const struct graph *graph = memory->graph;
    /* Untouched memory that allows no access is in no range. */
    uint64_t listed = overlap(graph, memory->ranges.items, memory->ranges.count);
    uint64_t all = overlap(graph, &(struct region){.end = UINT64_MAX}, 1);
    uint64_t unlisted = all - MIN(listed, all);
    checkpoint->unread_live_bytes =
        unlisted + overlap(graph, memory->unread.items, memory->unread.count);
    checkpoint->unread_bytes = unlisted;
    checkpoint->on_disk_bytes = memory->on_disk_bytes;
    ARRAY_EACH (range, &memory->unread)
        checkpoint->unread_bytes += range->end - range->start;
    ARRAY_EACH (range, &memory->sealed)
        checkpoint->sealed_bytes += range->end - range->start;
    checkpoint->sealed_bytes -= overlap(graph, memory->sealed.items, memory->sealed.count);
}
