#include "replay/pointers.h"

#include "graph/typing.h"
#include "replay/image.h"

enum {
    PREFETCH_DISTANCE = 16
};

/* How far into a block a pointer may point and still hold it. One just past the end counts only if
 * the block is empty, or may be just the length that `new T[0]` puts before its result. */
static uint64_t reach_of(const struct block *block)
{
    return block_extent(block) +
           (!block->size || block->size == sizeof(uint64_t) || block->empty_array);
}

/* `index` is the last block that starts at or before the value, or NO_NODE. */
static inline uint32_t target_of(const struct graph *graph, uint32_t index, uint64_t value)
{
    const struct block *block = index == NO_NODE ? NULL : &graph->blocks[index];
    return block && value - block->address < reach_of(block) ? index : NO_NODE;
}

/* glibc's arena points at the header of a free chunk, whose first word is also the last usable one
 * of the block before. */
static bool is_chunk_header(const struct image *image, const struct block *block, uint64_t interior)
{
    return image->process->facts.flags & IMAGE_GLIBC &&
           interior == block_usable(block) - sizeof(uint64_t);
}

/* An allocator's tables point at the program's blocks, which must not count. They hold only the
 * blocks that the allocator made for itself. */
static bool is_allocators_own(const struct image *image, uint32_t stack)
{
    const struct stacks *stacks = &image->replay->run->stacks;
    for (; stack >= STACK_FIRST; stack = stacks->nodes.items[stack].parent)
        if (stack_caller(stacks, stack)->flags & MODULE_ALLOCATOR)
            return true;
    return false;
}

static void add_edge(struct pointers *pointers, struct spot from, uint32_t target, uint64_t value)
{
    struct graph *graph = pointers->graph;
    const struct image *image = pointers->memory->image;
    uint64_t interior = value - block_start(&graph->blocks[target]);
    if ((from.may_be_arena && is_chunk_header(image, &graph->blocks[target], interior)) ||
        (from.in_allocator && !is_allocators_own(image, graph_class(graph, target)->whole_stack)))
        return;
    if (from.node >= graph->block_count &&
        locals_take(&pointers->locals,
                    (struct thread_pointer){from.node, target, from.stack_address, value}))
        return;
    graph_add_edge(graph, from.node, target, (struct offsets){from.offset, interior});
}

/* A pointer into a piece does not hold the block that it is cut from, unless that starts there. */
static void add_edges(struct pointers *pointers, struct spot from, uint32_t target, uint64_t value)
{
    const struct graph *graph = pointers->graph;
    uint32_t piece = graph->first_piece < graph->block_count
                         ? graph_block_at(graph, value | PIECE_TAG)
                         : NO_NODE;
    if (from.node == graph_nothing(graph))
        return;
    if (piece != NO_NODE)
        add_edge(pointers, from, piece, value);
    if (target != NO_NODE && (piece == NO_NODE || graph->blocks[target].address == value))
        add_edge(pointers, from, target, value);
}

void pointers_add_held(struct pointers *pointers, uint32_t holder, const struct note *note)
{
    struct graph *graph = pointers->graph;
    struct spot from = {.node = holder};
    for (const uint8_t *cursor = note->bytes, *end = cursor + note->size; cursor < end;) {
        uint64_t value = varint_get(&cursor) & ~PIECE_TAG;
        uint32_t target = target_of(graph, block_index_search(&graph->index, value), value);
        if (pointers->memory->earlier_name)
            earlier_take(&pointers->earlier, from,
                         (struct earlier_pointer){0, value, .target = target});
        add_edges(pointers, from, target, value);
    }
}

/* Moves `source` on to an address, and says whether that is in it. Addresses rise from one call to
 * the next. */
static inline bool is_in_source(struct pointers *pointers, uint64_t address)
{
    const struct graph *graph = pointers->graph;
    while (pointers->source + 1 < graph->first_piece &&
           graph->blocks[pointers->source + 1].address <= address)
        pointers->source++;
    return graph->first_piece && block_covers(&graph->blocks[pointers->source], address);
}

/* `node` is that of the piece there, or NO_NODE. */
static struct spot locate_pointer(struct pointers *pointers, uint64_t address, uint32_t node)
{
    const struct graph *graph = pointers->graph;
    if (is_in_source(pointers, address) && node == NO_NODE)
        node = pointers->source;
    return node == NO_NODE
               ? memory_map_locate(pointers->memory, address)
               : (struct spot){node, .offset = address - block_start(&graph->blocks[node])};
}

/* Stale pointers in a freed piece hold nothing. The exception is a free list's link, which may be
 * the only way to another of the pool's blocks. */
static bool is_free_list_link(const struct pointers *pointers, uint32_t target, uint64_t value)
{
    const struct graph *graph = pointers->graph;
    return target != NO_NODE && graph->blocks[target].pooled &&
           graph_block_at(graph, value | PIECE_TAG) == NO_NODE;
}

/* A root region stands in for a mapping, and holds besides any block that it is in. Variables and
 * stacks need no help, and have better names. Returns what else holds the pointer. */
static struct spot add_from_root_region(struct pointers *pointers, struct spot from,
                                        uint32_t target, uint64_t value)
{
    struct graph *graph = pointers->graph;
    enum holder_kind kind =
        from.node < graph->block_count ? HOLDER_NOTHING : graph_holder_at(graph, from.node)->kind;
    if (kind != HOLDER_NOTHING && kind != HOLDER_MAPPING)
        return from;
    struct holder region = {HOLDER_EXEMPTION, .exemption = EXEMPT_REGION};
    add_edges(pointers, (struct spot){.node = graph_holder(graph, region)}, target, value);
    return kind == HOLDER_MAPPING ? (struct spot){.node = graph_nothing(graph)} : from;
}

static bool defer_if_earlier(struct pointers *pointers, struct spot from, uint32_t target,
                             const struct pointer *pointer)
{
    const struct block *block = target == NO_NODE ? NULL : &pointers->graph->blocks[target];
    if (block && from.may_be_arena &&
        is_chunk_header(pointers->memory->image, block, pointer->value - block_start(block)))
        return false;
    return earlier_take(
        &pointers->earlier, from,
        (struct earlier_pointer){pointer->address, pointer->value, .target = target});
}

static void add_pointer(struct pointers *pointers, const struct pointer *pointer, uint32_t target)
{
    struct graph *graph = pointers->graph;
    bool is_attached = pointers->memory->earlier_name;
    if ((target == NO_NODE && graph->first_piece == graph->block_count && !is_attached) ||
        pointer->address < pointers->last_address)
        return;
    pointers->last_address = pointer->address;
    uint32_t piece = memory_map_piece_at(pointers->memory, pointer->address);
    if (piece == graph_nothing(graph)) {
        if (!is_free_list_link(pointers, target, pointer->value))
            return;
        piece = NO_NODE;
    }
    struct spot from = locate_pointer(pointers, pointer->address, piece);
    uint32_t variable = python_variable_at(&pointers->python, pointer->address);
    if (variable && from.node != graph_nothing(graph))
        from = (struct spot){.node = variable};
    if (pointers->memory->root_regions.count &&
        memory_map_in_root_region(pointers->memory, pointer->address))
        from = add_from_root_region(pointers, from, target, pointer->value);
    if (!is_attached || !defer_if_earlier(pointers, from, target, pointer))
        add_edges(pointers, from, target, pointer->value);
}

/* Whether a pointer in a block is always just an edge from that block. */
static bool are_blocks_plain(const struct pointers *pointers)
{
    const struct memory_map *memory = pointers->memory;
    return pointers->graph->first_piece == pointers->graph->block_count &&
           !memory->image->pools.pieces.count && !memory->earlier_name &&
           !memory->root_regions.count && !pointers->python.holders.count;
}

/* What add_pointer comes to when the blocks are plain. False if the pointer is in none of them. */
static inline bool add_plain_pointer(struct pointers *pointers, const struct pointer *pointer,
                                     uint32_t target)
{
    struct graph *graph = pointers->graph;
    if (target == NO_NODE || pointer->address < pointers->last_address)
        return true;
    pointers->last_address = pointer->address;
    if (!is_in_source(pointers, pointer->address))
        return false;
    graph_add_edge(graph, pointers->source, target,
                   (struct offsets){
                       pointer->address - graph->blocks[pointers->source].address,
                       pointer->is_to_start ? 0 : pointer->value - graph->blocks[target].address});
    return true;
}

/* Starts the cache misses of finding a target, the first well before the second. A pointer to a
 * block's start needs nothing of the block. */
static ALWAYS_INLINE void look_ahead(const struct graph *graph, struct pointer *batch, size_t count,
                                     size_t next)
{
    if (next < count)
        __builtin_prefetch(batch[next].search.bucket);
    next -= PREFETCH_DISTANCE;
    if (next >= count)
        return;
    struct block_search *search = &batch[next].search;
    batch[next].is_to_start = block_index_narrow(search);
    if (search->bucket && !batch[next].is_to_start) {
        __builtin_prefetch(&graph->blocks[search->first]);
        __builtin_prefetch(&graph->blocks[search->last]);
    }
}

void pointers_add(struct pointers *pointers, const struct note *note)
{
    const struct graph *graph = pointers->graph;
    uint64_t unit = note->type == NOTE_POINTERS ? sizeof(uint64_t) : 1;
    array_extend(&pointers->batch, note->size / 2 + 1);
    struct pointer *batch = pointers->batch.items;
    size_t count = 0;
    uint64_t address = 0, value = 0;
    for (const uint8_t *cursor = note->bytes, *end = cursor + note->size; cursor < end;) {
        batch[count].address = address += varint_get(&cursor) * unit;
        batch[count].value = value += unzigzag(varint_get(&cursor));
        block_index_begin(&graph->index, value, &batch[count].search);
        count += !(value & PIECE_TAG);
    }
    bool is_plain = are_blocks_plain(pointers);
    const size_t lead = 2 * (size_t)PREFETCH_DISTANCE;
    for (size_t i = 0; i < count + lead; i++) {
        look_ahead(graph, batch, count, i);
        if (i < lead)
            continue;
        const struct pointer *pointer = &batch[i - lead];
        uint32_t target = block_index_end(&graph->index, &pointer->search, pointer->value);
        target = pointer->is_to_start ? target : target_of(graph, target, pointer->value);
        if (!is_plain || !add_plain_pointer(pointers, pointer, target))
            add_pointer(pointers, pointer, target);
    }
}

/* A pool's first piece starts where its block does, and is the object. */
static void add_vtable_pointer(struct graph *graph, uint64_t address, const struct type *type)
{
    uint32_t block = graph->first_piece < graph->block_count
                         ? graph_block_at(graph, address | PIECE_TAG)
                         : NO_NODE;
    block = block == NO_NODE ? graph_block_at(graph, address & ~PIECE_TAG) : block;
    if (block != NO_NODE && block_start(&graph->blocks[block]) == address &&
        !graph->blocks[block].pooled)
        typing_add_vtable(graph, block, type);
}

void pointers_add_vtables(struct pointers *pointers, const struct note *note)
{
    const struct root_evidence *evidence = &pointers->memory->image->replay->run->root_evidence;
    const uint64_t *n = note->numbers;
    if (note->type == NOTE_VTABLE) {
        if (n[0] == pointers->vtables.count + 1)
            array_push(&pointers->vtables, root_evidence_vtable(evidence, n[1], n[2]));
        return;
    }
    uint64_t address = 0;
    for (const uint8_t *cursor = note->bytes, *end = cursor + note->size; cursor < end;) {
        address += varint_get(&cursor) * sizeof(uint64_t);
        uint64_t index = varint_get(&cursor) - 1;
        if (index < pointers->vtables.count && pointers->vtables.items[index])
            add_vtable_pointer(pointers->graph, address, pointers->vtables.items[index]);
    }
}

void pointers_finish(struct pointers *pointers)
{
    earlier_finish(&pointers->earlier, &pointers->locals.frames);
    locals_finish(&pointers->locals);
}

void pointers_free(struct pointers *pointers)
{
    array_free(&pointers->batch);
    array_free(&pointers->vtables);
    locals_free(&pointers->locals);
    earlier_free(&pointers->earlier);
    python_objects_free(&pointers->python);
}
