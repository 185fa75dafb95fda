/* Replays a checkpoint's notes into a graph of the blocks that were live when it began. The graph
 * borrows the image's blocks, and a table is made of them again only when an event needs one. */
#include <errno.h>

#include "graph/findings.h"
#include "replay/image.h"
#include "replay/pointers.h"

struct snapshot {
    struct graph graph;
    struct memory_map memory;
    struct pointers pointers;
    struct findings findings;
    struct checkpoint of_fork; /* which is not among the process's */
    bool ended;
    bool table_rebuilt;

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
    array_free(&snapshot->memory.ranges);
    array_free(&snapshot->memory.unread);
    array_free(&snapshot->memory.sealed);
    array_free(&snapshot->pointers.batch);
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
    if (checkpoint == &snapshot->of_fork)
        checkpoint_free(checkpoint);
    else if (checkpoint && !checkpoint->error)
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
    for (size_t index = 0; index < image->process->sentinels.count; index++) {
        const char *name = image->process->sentinels.items[index];
        const struct sentinel *sentinel =
            name ? array_named(&checkpoint->sentinels, name, name) : NULL;
        if (sentinel)
            snapshot->sentinel_by_index[index] = sentinel - checkpoint->sentinels.items + 1;
    }
}

static struct checkpoint *add_checkpoint(struct image *image, const struct event *event,
                                         const struct note *note, size_t blocks)
{
    struct process *process = image->process;
    const struct phase *phase = process_phase(process, array_last(&image->eras)->phase);
    const char *name = names_from(&image->replay->run->names, note->bytes, note->size);
    array_push(&process->checkpoints,
               {name, phase ? phase->path : NULL,
                ++*map_slot(&image->checkpoint_counts, (uintptr_t)name), note->numbers[0],
                note->numbers[1] == CAUSE_ABRUPT_EXIT, event->stamp,
                .live = {blocks, process->totals.live_bytes + image->excluded_bytes}});
    image_new_era(image);
    replay_allows(image->replay, LIMIT_ROOT_SHARES,
                  process->checkpoints.count * image->roots.count);
    return array_last(&process->checkpoints);
}

static void begin(struct image *image, const struct event *event, const struct note *note)
{
    size_t count;
    struct block *blocks = take_blocks(image, &count);
    struct snapshot *snapshot = image->snapshot = allocate(1, sizeof *snapshot);
    struct checkpoint *checkpoint = note->numbers[1] == CAUSE_FORK
                                        ? &snapshot->of_fork
                                        : add_checkpoint(image, event, note, count);
    graph_start(&snapshot->graph, image, blocks, count);
    snapshot->memory = (struct memory_map){.image = image, .graph = &snapshot->graph};
    snapshot->pointers = (struct pointers){&snapshot->graph, .memory = &snapshot->memory};
    snapshot->findings = (struct findings){checkpoint, .graph = &snapshot->graph};
    add_named_roots(image, snapshot);
    add_sentinels(image, snapshot);
}

static void add_hits(struct snapshot *snapshot, const struct note *note)
{
    uint64_t address = 0;
    for (const uint8_t *cursor = note->bytes, *end = cursor + note->size; cursor < end;) {
        uint64_t index = varint_get(&cursor);
        address += unzigzag(varint_get(&cursor));
        if (index >= SENTINELS_MAX || !snapshot->sentinel_by_index[index])
            continue;
        uint32_t node = memory_map_piece_at(&snapshot->memory, address);
        node = node == NO_NODE ? graph_block_at(&snapshot->graph, address & ~PIECE_TAG) : node;
        node = node == NO_NODE ? memory_map_holder_of_data(&snapshot->memory, address) : node;
        uint32_t sentinel = snapshot->sentinel_by_index[index] - 1;
        array_push(&snapshot->findings.hits, {sentinel, node});
        if (node == graph_nothing(&snapshot->graph))
            residue_blame(&snapshot->memory.image->residue,
                          &snapshot->findings.checkpoint->sentinels.items[sentinel], address);
    }
}

static void add_thread(struct image *image, struct checkpoint *checkpoint, const struct note *note)
{
    array_push(&checkpoint->threads,
               {note->numbers[0], names_from(&image->replay->run->names, note->bytes, note->size),
                note->numbers[1]});
    checkpoint->unstopped_threads += !note->numbers[1];
}

static uint32_t kernel_holder(struct snapshot *snapshot, uint64_t kind)
{
    static const char *const names[] = {[KERNEL_EPOLL] = "epoll", [KERNEL_TIMER] = "timer"};
    return graph_holder(
        &snapshot->graph,
        (struct holder){HOLDER_KERNEL, .name = kind < COUNT_OF(names) ? names[kind] : NULL});
}

static void mark_stranded(struct graph *graph)
{
    CLEANUP(paths_free) struct paths paths;
    paths_start(&paths, graph);
    paths_search(&paths, graph_apex(graph));
    for (uint32_t block = 0; block < graph->block_count; block++)
        graph->blocks[block].stranded |= !paths_reached(&paths, block);
}

static void publish(struct image *image, struct checkpoint *checkpoint)
{
    struct snapshot *snapshot = image->snapshot;
    ARRAY_EACH (sentinel, &checkpoint->sentinels) {
        residue_blame_erased(&image->residue, sentinel);
        residue_rank(sentinel);
        array_trim(&sentinel->freed_sites,
                   graph_top(&snapshot->graph, sentinel->freed_sites.count));
    }
    if (!checkpoint->error) {
        memory_map_count_unread(&snapshot->memory, checkpoint);
        findings_make(&snapshot->findings);
    }
    emit(image, (struct replay_event){EVENT_CHECKPOINT, .checkpoint = checkpoint});
}

static void end(struct image *image, const struct note *note)
{
    struct snapshot *snapshot = image->snapshot;
    const struct findings *findings = &snapshot->findings;
    struct checkpoint *checkpoint = findings->checkpoint;
    snapshot->ended = true;
    graph_finish(&snapshot->graph);
    checkpoint->pause_ns = note->numbers[0];
    checkpoint->error = snapshot->graph.overflowed ? EOVERFLOW : (int)note->numbers[1];
    checkpoint->unsure_of_stacks = note->numbers[2];
    if (checkpoint != &snapshot->of_fork)
        publish(image, checkpoint);
    else if (!checkpoint->error)
        mark_stranded(&snapshot->graph);
    if (!checkpoint->at_exit || findings->paths.count == findings->reachable_count)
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
        pointers_add_held(&snapshot->pointers,
                          memory_map_thread(&snapshot->memory, HOLDER_REGISTERS, n[0]), note);
    else if (note->type == NOTE_KERNEL_POINTERS)
        pointers_add_held(&snapshot->pointers, kernel_holder(snapshot, n[0]), note);
    else if (note->type == NOTE_RANGE)
        array_push(&snapshot->memory.ranges, {n[0], n[0] + n[1], n[2], n[3], n[4], n[5]});
    else if (note->type == NOTE_UNREAD)
        memory_map_add_unread(&snapshot->memory, (struct region){.start = n[0], .end = n[0] + n[1]},
                              n[2]);
    else if (note->type == NOTE_HITS)
        add_hits(snapshot, note);
    else if (note->type == NOTE_POINTERS || note->type == NOTE_UNALIGNED_POINTERS)
        pointers_add(&snapshot->pointers, note);
    else
        end(image, note);
}
