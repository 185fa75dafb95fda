/* Replays a checkpoint's notes into a graph of the blocks that were live when it began. The graph
 * borrows the image's blocks, and a table is made of them again only when an event needs one. */
#include <errno.h>

#include "model/graph/findings.h"
#include "model/image.h"
#include "model/territory.h"

struct pointer {
    uint64_t address, value;
    const uint32_t *bucket;
};

struct snapshot {
    struct graph graph;
    struct territory territory;
    struct findings findings;
    bool ended;
    bool table_rebuilt;

    uint64_t last_address; /* of a pointer */
    uint32_t source;       /* the first block that does not end before it */
    ARRAY(struct pointer) pointers;
    uint32_t sentinel_by_index[SENTINELS_MAX]; /* plus one */
};

static void rebuild_table(struct image *image)
{
    struct snapshot *snapshot = image->snapshot;
    if (!snapshot->table_rebuilt)
        blocks_put_all(&image->blocks, snapshot->graph.blocks, snapshot->graph.block_count);
    snapshot->table_rebuilt = true;
}

static void free_analysis(struct snapshot *snapshot)
{
    struct graph *graph = &snapshot->graph;
    struct graph blocks_only = {.blocks = graph->blocks, .block_count = graph->block_count};
    graph->blocks = NULL;
    graph_free(graph);
    *graph = blocks_only;
    findings_free(&snapshot->findings);
    snapshot->findings.checkpoint = NULL;
    array_free(&snapshot->territory.ranges);
    array_free(&snapshot->territory.unread);
    array_free(&snapshot->pointers);
}

static void free_snapshot(struct image *image)
{
    free(image->snapshot->graph.blocks);
    free(image->snapshot);
    image->snapshot = NULL;
}

/* Ends a checkpoint that was cut short, or the wait to see what is freed after `exit`. */
static void conclude(struct image *image)
{
    struct snapshot *snapshot = image->snapshot;
    struct checkpoint *checkpoint = snapshot->findings.checkpoint;
    if (checkpoint && !snapshot->ended)
        checkpoint->error = ECANCELED;
    if (checkpoint && !checkpoint->error)
        leaks_find(&snapshot->findings,
                   checkpoint->at_exit && snapshot->table_rebuilt ? &image->blocks : NULL);
    free_analysis(snapshot);
}

struct block_table *image_blocks(struct image *image)
{
    if (image->snapshot) {
        rebuild_table(image);
        if (!image->snapshot->findings.checkpoint)
            free_snapshot(image);
    }
    return &image->blocks;
}

bool snapshot_is_open(const struct image *image)
{
    return image->snapshot && image->snapshot->findings.checkpoint;
}

void snapshot_finish_image(struct image *image)
{
    if (image->snapshot)
        conclude(image);
}

static struct block *take_blocks(struct image *image, size_t *count)
{
    struct block *blocks = NULL;
    struct snapshot *earlier = image->snapshot;
    if (earlier) {
        conclude(image);
        if (!earlier->table_rebuilt) {
            blocks = earlier->graph.blocks;
            *count = earlier->graph.block_count;
            earlier->graph.blocks = NULL;
        }
        free_snapshot(image);
    }
    if (blocks)
        return blocks;
    *count = image->blocks.count;
    return blocks_take_sorted(&image->blocks);
}

static void add_named_roots(struct image *image, struct snapshot *snapshot)
{
    ARRAY_EACH (root, &image->roots) {
        struct graph *graph = &snapshot->graph;
        uint32_t holder = graph_holder(graph, (struct holder){HOLDER_NAMED, .name = root->name});
        uint32_t block = graph_block_at(graph, root->address);
        array_push(&snapshot->findings.checkpoint->roots,
                   {{.name = root->name}, .lapsed = block == NO_NODE});
        array_push(&snapshot->findings.root_holders, holder);
        if (block != NO_NODE)
            graph_add_edge(graph, holder, block, (struct offsets){0});
    }
}

static void add_sentinels(struct image *image, struct snapshot *snapshot)
{
    struct checkpoint *checkpoint = snapshot->findings.checkpoint;
    for (size_t index = 0; index < image->sentinels.count; index++) {
        const char *name = image->sentinels.items[index];
        const struct sentinel *sentinel =
            name ? array_named(&checkpoint->sentinels, name, name) : NULL;
        if (sentinel)
            snapshot->sentinel_by_index[index] = sentinel - checkpoint->sentinels.items + 1;
    }
}

static void begin(struct image *image, const struct event *event, const struct note *note)
{
    size_t count;
    struct block *blocks = take_blocks(image, &count);
    struct process *process = image->process;
    const struct phase *phase = process_phase(process, array_last(&image->eras)->phase);
    const char *name = names_from(&image->replay->run->names, note->bytes, note->size);
    array_push(&process->checkpoints,
               {name, phase ? phase->path : NULL,
                ++*map_slot(&image->checkpoint_counts, (uintptr_t)name), note->numbers[0],
                event->stamp, .live = {count, process->totals.live_bytes + image->hidden_bytes}});
    image_new_era(image);

    struct snapshot *snapshot = image->snapshot = allocate(1, sizeof *snapshot);
    graph_start(&snapshot->graph, image, blocks, count);
    snapshot->territory = (struct territory){.image = image, .graph = &snapshot->graph};
    snapshot->findings =
        (struct findings){array_last(&process->checkpoints), .graph = &snapshot->graph};
    add_named_roots(image, snapshot);
    add_sentinels(image, snapshot);
}

/* A pointer to just past a block's requested bytes does not hold it, unless it has none. */
static uint32_t target_of(const struct graph *graph, const uint32_t *bucket, uint64_t value)
{
    uint32_t index = atlas_search(&graph->atlas, bucket, value);
    const struct block *block = index == NO_NODE ? NULL : &graph->blocks[index];
    return block && value - block->address < MAX(block_extent(block), 1) ? index : NO_NODE;
}

/* glibc's arena points at the header of a free chunk, whose first word is also the last usable one
 * of the block before. */
static bool is_chunk_header(const struct graph *graph, const struct block *block, uint64_t interior)
{
    return graph->image->process->facts.flags & IMAGE_GLIBC &&
           interior == block_usable(block) - sizeof(uint64_t);
}

static void add_edge(struct graph *graph, struct spot from, uint32_t target, uint64_t value)
{
    uint64_t interior = value - block_start(&graph->blocks[target]);
    if (!(from.in_libc && is_chunk_header(graph, &graph->blocks[target], interior)))
        graph_add_edge(graph, from.node, target, (struct offsets){from.offset, interior});
}

/* A pointer to a piece is not one to the block that the piece is cut from, unless both start there.
 */
static void add_edges(struct graph *graph, struct spot from, uint32_t target, uint64_t value)
{
    uint32_t piece = graph->first_piece < graph->block_count
                         ? graph_block_at(graph, value | PIECE_TAG)
                         : NO_NODE;
    if (from.node == graph_nothing(graph))
        return;
    if (piece != NO_NODE)
        add_edge(graph, from, piece, value);
    if (target != NO_NODE && (piece == NO_NODE || graph->blocks[target].address == value))
        add_edge(graph, from, target, value);
}

static void add_registers(struct snapshot *snapshot, const struct note *note)
{
    struct graph *graph = &snapshot->graph;
    struct spot from = {
        .node = territory_thread(&snapshot->territory, HOLDER_REGISTERS, note->numbers[0])};
    for (const uint8_t *cursor = note->bytes, *end = cursor + note->size; cursor < end;) {
        uint64_t value = varint_get(&cursor) & ~PIECE_TAG;
        add_edges(graph, from, target_of(graph, atlas_bucket(&graph->atlas, value), value), value);
    }
}

/* `node` is that of the piece there, or NO_NODE. Addresses rise from one call to the next. */
static struct spot locate_pointer(struct snapshot *snapshot, uint64_t address, uint32_t node)
{
    const struct graph *graph = &snapshot->graph;
    while (snapshot->source + 1 < graph->first_piece &&
           graph->blocks[snapshot->source + 1].address <= address)
        snapshot->source++;
    if (node == NO_NODE && graph->first_piece &&
        block_covers(&graph->blocks[snapshot->source], address))
        node = snapshot->source;
    return node == NO_NODE
               ? territory_locate(&snapshot->territory, address)
               : (struct spot){node, .offset = address - block_start(&graph->blocks[node])};
}

/* What is left in a freed piece holds nothing, but its link in a list of free pieces may be all
 * that leads to another of the pool's blocks. */
static bool is_free_list_link(const struct snapshot *snapshot, uint32_t target, uint64_t value)
{
    const struct graph *graph = &snapshot->graph;
    return target != NO_NODE && graph->blocks[target].pooled &&
           graph_block_at(graph, value | PIECE_TAG) == NO_NODE;
}

static void add_pointer(struct snapshot *snapshot, const struct pointer *pointer)
{
    struct graph *graph = &snapshot->graph;
    uint32_t target = target_of(graph, pointer->bucket, pointer->value);
    if ((target == NO_NODE && graph->first_piece == graph->block_count) ||
        pointer->address < snapshot->last_address)
        return;
    snapshot->last_address = pointer->address;
    uint32_t piece = territory_piece_at(&snapshot->territory, pointer->address);
    if (piece == graph_nothing(graph)) {
        if (!is_free_list_link(snapshot, target, pointer->value))
            return;
        piece = NO_NODE;
    }
    add_edges(graph, locate_pointer(snapshot, pointer->address, piece), target, pointer->value);
}

/* In three passes, so that the cache misses of each overlap. */
static void add_pointers(struct snapshot *snapshot, const struct note *note)
{
    const struct graph *graph = &snapshot->graph;
    struct pointer next = {0};
    snapshot->pointers.count = 0;
    for (const uint8_t *cursor = note->bytes, *end = cursor + note->size; cursor < end;) {
        next.address += varint_get(&cursor) * sizeof(uint64_t);
        next.value += unzigzag(varint_get(&cursor));
        next.bucket = atlas_bucket(&graph->atlas, next.value);
        __builtin_prefetch(next.bucket);
        if (!(next.value & PIECE_TAG))
            array_push(&snapshot->pointers, next);
    }
    ARRAY_EACH (pointer, &snapshot->pointers) {
        if (pointer->bucket) {
            __builtin_prefetch(&graph->blocks[pointer->bucket[0]].slack);
            __builtin_prefetch(&graph->blocks[pointer->bucket[0] + 2]);
            __builtin_prefetch(&graph->blocks[pointer->bucket[1]].slack);
        }
    }
    ARRAY_EACH (pointer, &snapshot->pointers)
        add_pointer(snapshot, pointer);
}

static void add_hits(struct snapshot *snapshot, const struct note *note)
{
    uint64_t address = 0;
    for (const uint8_t *cursor = note->bytes, *end = cursor + note->size; cursor < end;) {
        uint64_t index = varint_get(&cursor);
        address += unzigzag(varint_get(&cursor));
        if (index >= SENTINELS_MAX || !snapshot->sentinel_by_index[index])
            continue;
        uint32_t node = territory_piece_at(&snapshot->territory, address);
        node = node == NO_NODE ? graph_block_at(&snapshot->graph, address & ~PIECE_TAG) : node;
        array_push(&snapshot->findings.hits,
                   {snapshot->sentinel_by_index[index] - 1,
                    node != NO_NODE ? node : territory_locate(&snapshot->territory, address).node});
    }
}

static void add_thread(struct image *image, struct checkpoint *checkpoint, const struct note *note)
{
    array_push(&checkpoint->threads,
               {note->numbers[0], names_from(&image->replay->run->names, note->bytes, note->size),
                note->numbers[1]});
    checkpoint->unstopped_threads += !note->numbers[1];
}

static void end(struct image *image, const struct note *note)
{
    struct snapshot *snapshot = image->snapshot;
    struct checkpoint *checkpoint = snapshot->findings.checkpoint;
    snapshot->ended = true;
    graph_finish(&snapshot->graph);
    checkpoint->pause_ns = note->numbers[0];
    checkpoint->error = snapshot->graph.overflowed ? EOVERFLOW : (int)note->numbers[1];
    if (!checkpoint->error) {
        territory_count_unread(&snapshot->territory, checkpoint);
        findings_make(&snapshot->findings);
    }
    image_tell(image, (struct news){NEWS_CHECKPOINT, .checkpoint = checkpoint});
    if (!checkpoint->at_exit || !checkpoint->unreachable.blocks)
        conclude(image);
}

void snapshot_note(struct image *image, const struct event *event, const struct note *note)
{
    struct snapshot *snapshot = image->snapshot;
    const uint64_t *n = note->numbers;
    if (note->type == NOTE_CHECKPOINT_BEGIN)
        begin(image, event, note);
    else if (!snapshot || snapshot->ended)
        return;
    else if (note->type == NOTE_CHECKPOINT_THREAD)
        add_thread(image, snapshot->findings.checkpoint, note);
    else if (note->type == NOTE_REGISTERS)
        add_registers(snapshot, note);
    else if (note->type == NOTE_RANGE)
        array_push(&snapshot->territory.ranges, {n[0], n[0] + n[1], n[2], n[3], n[4]});
    else if (note->type == NOTE_UNREAD)
        array_push(&snapshot->territory.unread, {.start = n[0], .end = n[0] + n[1]});
    else if (note->type == NOTE_HITS)
        add_hits(snapshot, note);
    else if (note->type == NOTE_POINTERS)
        add_pointers(snapshot, note);
    else
        end(image, note);
}
