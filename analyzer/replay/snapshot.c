/* Replays the notes of a checkpoint into a graph of the blocks that were live when it began. */
#include <errno.h>

#include "graph/findings.h"
#include "replay/image.h"
#include "replay/pointers.h"
#include "replay/resident.h"

struct snapshot {
    struct graph graph;
    struct memory_map memory;
    struct pointers pointers;
    struct resident_notes resident;
    struct findings findings;
    struct checkpoint of_fork; /* the scan before a fork, which the process does not list */
    uint32_t since;            /* as in a struct difference */
    bool ended;
    struct block_table own_blocks; /* the graph's, once the image has stopped sharing its own */
    uint32_t sentinel_by_index[SENTINELS_MAX]; /* plus one */
};

void image_unsort_blocks(struct image *image)
{
    if (!image->blocks.sorted)
        return;
    if (image->snapshot) {
        image->snapshot->own_blocks = image->blocks;
        image->blocks = blocks_copy(&image->blocks);
    } else {
        blocks_unsort(&image->blocks);
    }
    heap_find_newest(image);
}

void snapshot_close(struct image *image)
{
    struct snapshot *snapshot = image->snapshot;
    if (!snapshot)
        return;
    struct checkpoint *checkpoint = snapshot->findings.checkpoint;
    snapshot->findings.eras = image->eras.items;
    if (!snapshot->ended)
        checkpoint->error = ECANCELED;
    if (checkpoint == &snapshot->of_fork)
        checkpoint_free(checkpoint);
    else if (!checkpoint->error && checkpoint->has_graph)
        leaks_find(&snapshot->findings,
                   checkpoint->at_exit && snapshot->own_blocks.sorted ? &image->blocks : NULL);
    graph_free(&snapshot->graph);
    findings_free(&snapshot->findings);
    memory_map_free(&snapshot->memory);
    pointers_free(&snapshot->pointers);
    resident_notes_free(&snapshot->resident);
    blocks_free(&snapshot->own_blocks);
    free(snapshot);
    image->snapshot = NULL;
}

/* The number of the checkpoint that this one is compared with, or 0 if there is none. */
static uint32_t find_earlier(const struct image *image, const struct checkpoint *checkpoint)
{
    const char *wanted = image->replay->question->since;
    uint32_t number = checkpoint - image->process->checkpoints.items;
    while (number && wanted &&
           !checkpoint_matches(&image->process->checkpoints.items[number - 1], wanted))
        number--;
    return number;
}

struct evidence_finder {
    const struct image *image;
    evidence_list *found;
    uint32_t *by_source;
    struct map by_site;
};

/* As in a block_class. */
static uint32_t evidence_number(struct evidence_finder *finder, uint32_t source)
{
    const struct image *image = finder->image;
    const struct type_evidence *all = &image->replay->run->type_evidence;
    if (finder->by_source[source] || !all->types.types.count)
        return finder->by_source[source];
    struct stack_evidence evidence =
        type_evidence_of(all, &image->call_paths, image->sources.items[source].path);
    struct stack_evidence *known = array_keyed(finder->found, &finder->by_site, evidence.site_key);
    *known = evidence;
    return finder->by_source[source] = known - finder->found->items + 1;
}

/* Looks up all that the graph needs to know of the sorted blocks, so that it needs no image. */
static struct graph_input describe_blocks(const struct image *image, uint32_t since)
{
    const struct question *question = image->replay->question;
    const struct block *blocks = image->blocks.slots;
    struct graph_input input = {blocks, image->blocks.count,
                                allocate(image->blocks.count, sizeof *input.class_of),
                                .top = question->top};
    struct map index = {0};
    AUTO_FREE uint32_t *by_source = allocate(image->sources.count, sizeof *by_source);
    struct evidence_finder finder = {image, &input.evidence, .by_source = by_source};
    for (uint32_t i = 0; i < input.block_count; i++) {
        const struct block *block = &blocks[i];
        if (i && block->source == block[-1].source && block->era == block[-1].era &&
            block->owner == block[-1].owner) {
            input.class_of[i] = input.class_of[i - 1];
            continue;
        }
        struct block_class class = {image_origin(image, block),
                                    .is_new =
                                        image->eras.items[block->era].checkpoints_before >= since};
        class.evidence = evidence_number(&finder, block->source);
        class.whole_stack = image->sources.items[block->source].whole_stack;
        uint64_t key = origin_key(&class.origin) + hash_number(class.whole_stack) +
                       map_pair(class.evidence * 4 + block->inherited * 2 + class.is_new, 0);
        struct block_class *known = array_keyed(&input.classes, &index, key);
        *known = class;
        input.class_of[i] = known - input.classes.items;
    }
    map_free(&index);
    map_free(&finder.by_site);

    CLEANUP(origin_matcher_free)
    struct origin_matcher matcher = {&question->blocks, .run = image->replay->run};
    ARRAY_EACH (class, &input.classes) {
        class->kind_stack = hiding_fold(&image->replay->kind_hiding, &image->replay->run->stacks,
                                        class->origin.stack);
        struct origin whole = class->origin;
        whole.stack = class->whole_stack;
        class->is_asked = (question->blocks.count || question->type) &&
                          filter_takes_owner(&question->blocks, whole.owner) &&
                          filter_takes_origin(&matcher, &whole);
    }
    return input;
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

struct checkpoint *snapshot_add_checkpoint(struct image *image, const struct event *event,
                                           const struct note *note)
{
    struct process *process = image->process;
    snapshot_close(image); /* It points into the list. */
    const char *name = note_text(image, note);
    image->checked_leaks_early |= note->numbers[1] == CAUSE_LEAK_CHECK;
    bool judges_leaks =
        image->checked_leaks_early ? note->numbers[1] == CAUSE_LEAK_CHECK : note->numbers[0];
    array_push(&process->checkpoints,
               {name, process_current_path(process),
                ++*map_slot(&image->checkpoint_counts, (uintptr_t)name), note->numbers[0],
                judges_leaks, note->numbers[1] == CAUSE_ABRUPT_EXIT, event->stamp,
                .automatic = note->numbers[0] || note->numbers[1] >= CAUSE_OPTION ||
                             strcmp(name, PERIODIC_CHECKPOINT) == 0,
                .live = {image->blocks.count, process->totals.live_bytes + image->excluded_bytes}});
    image_new_era(image);
    replay_allows(image->replay, LIMIT_ROOT_SHARES,
                  process->checkpoints.count * image->roots.count);
    return array_last(&process->checkpoints);
}

void snapshot_begin(struct image *image, struct checkpoint *checkpoint)
{
    snapshot_close(image);
    blocks_sort(&image->blocks);
    struct snapshot *snapshot = image->snapshot = allocate(1, sizeof *snapshot);
    snapshot->since = checkpoint ? find_earlier(image, checkpoint) : 0;
    checkpoint = checkpoint ?: &snapshot->of_fork;
    graph_start(&snapshot->graph, describe_blocks(image, snapshot->since),
                &image->replay->run->stacks);
    snapshot->memory = (struct memory_map){.image = image, .graph = &snapshot->graph};
    if (process_was_attached(image->process))
        snapshot->memory.earlier_name = names_keep(&image->replay->run->names, EARLIER_MEMORY);
    memory_map_take_root_regions(&snapshot->memory);
    snapshot->pointers = (struct pointers){
        &snapshot->graph, .memory = &snapshot->memory, .earlier.memory = &snapshot->memory,
        .locals = {&snapshot->graph, .frames.run = image->replay->run},
        .python = {&snapshot->graph, .table = &image->replay->run->type_evidence.types}};
    const struct question *question = image->replay->question;
    snapshot->findings =
        (struct findings){checkpoint, &snapshot->graph,
                          .wishes = {question->root, question->type, question->extras,
                                     question->types_min, question->skips_exclusive}};
    checkpoint->has_graph =
        !question->graphed ||
        (checkpoint == &snapshot->of_fork ? question->graphed->count
                                          : map_get(question->graphed, checkpoint->stamp));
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
    array_push(&checkpoint->threads, {note->numbers[0], note_text(image, note), note->numbers[1]});
    checkpoint->unstopped_threads += !note->numbers[1];
}

static uint32_t kernel_holder(struct snapshot *snapshot, uint64_t kind)
{
    static const char *const names[] = {[KERNEL_EPOLL] = "epoll", [KERNEL_TIMER] = "timer"};
    return graph_holder(
        &snapshot->graph,
        (struct holder){HOLDER_KERNEL, .name = kind < COUNT_OF(names) ? names[kind] : NULL});
}

/* What is lost before a fork is no leak of the child's. */
static void mark_stranded(struct image *image)
{
    const struct graph *graph = &image->snapshot->graph;
    if (!image->blocks.sorted)
        return;
    CLEANUP(paths_free) struct paths paths;
    paths_start(&paths, graph);
    paths_search(&paths, graph_apex(graph));
    for (uint32_t block = 0; block < graph->block_count; block++)
        image->blocks.slots[block].stranded |= !paths_reached(&paths, block);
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
    if (!checkpoint->error)
        resident_divide(&checkpoint->resident, &snapshot->resident, &snapshot->memory);
    if (!checkpoint->error && checkpoint->has_graph) {
        memory_map_count_unread(&snapshot->memory, checkpoint);
        typing_find(&snapshot->graph);
        graph_classify(&snapshot->graph);
        checkpoint->difference.since = snapshot->since;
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
    pointers_finish(&snapshot->pointers);
    graph_finish(&snapshot->graph);
    checkpoint->pause_ns = note->numbers[0];
    checkpoint->end_stamp = image->process->last_stamp;
    checkpoint->error = snapshot->graph.overflowed ? EOVERFLOW : (int)note->numbers[1];
    checkpoint->unsure_of_stacks = note->numbers[2];
    if (checkpoint != &snapshot->of_fork)
        publish(image, checkpoint);
    else if (!checkpoint->error && checkpoint->has_graph)
        mark_stranded(image);
    /* Blocks that look lost at `exit` may yet be freed, so then the graph stays until the image
     * ends. */
    if (!checkpoint->at_exit || findings->paths.count == findings->reachable_count)
        snapshot_close(image);
}

/* The notes that only a graph needs. */
static void add_to_graph(struct snapshot *snapshot, const struct note *note)
{
    const uint64_t *n = note->numbers;
    if (note->type == NOTE_REGISTERS)
        pointers_add_held(&snapshot->pointers,
                          memory_map_thread(&snapshot->memory, HOLDER_REGISTERS, n[0]), note);
    else if (note->type == NOTE_KERNEL_POINTERS)
        pointers_add_held(&snapshot->pointers, kernel_holder(snapshot, n[0]), note);
    else if (note->type == NOTE_UNREAD)
        memory_map_add_unread(&snapshot->memory, (struct region){.start = n[0], .end = n[0] + n[1]},
                              n[2]);
    else if (note->type == NOTE_HITS)
        add_hits(snapshot, note);
    else if (note->type == NOTE_POINTERS || note->type == NOTE_UNALIGNED_POINTERS)
        pointers_add(&snapshot->pointers, note);
    else if (note->type == NOTE_THREAD_FRAME)
        frames_add(&snapshot->pointers.locals.frames, note);
    else if (note->type == NOTE_THREAD_LOCALS)
        memory_map_add_thread_locals(&snapshot->memory, note);
    else if (note->type == NOTE_VTABLE || note->type == NOTE_VTABLE_POINTERS)
        pointers_add_vtables(&snapshot->pointers, note);
    else if (note->type >= NOTE_PYTHON_NAME)
        python_objects_take(&snapshot->pointers.python, note);
}

void snapshot_note(struct image *image, const struct event *event, const struct note *note)
{
    struct snapshot *snapshot = image->snapshot;
    const uint64_t *n = note->numbers;
    if (note->type == NOTE_CHECKPOINT_BEGIN)
        snapshot_begin(image,
                       n[1] == CAUSE_FORK ? NULL : snapshot_add_checkpoint(image, event, note));
    else if (!snapshot || snapshot->ended)
        return;
    else if (note->type == NOTE_CHECKPOINT_END)
        end(image, note);
    else if (note->type == NOTE_CHECKPOINT_THREAD)
        add_thread(image, snapshot->findings.checkpoint, note);
    else if (note->type == NOTE_RANGE)
        array_push(&snapshot->memory.ranges, {n[0], n[0] + n[1], n[2], n[3], n[4], n[5]});
    else if (note->type == NOTE_RESIDENT || note->type == NOTE_SIZE_CLASSES)
        resident_notes_add(&snapshot->resident, note);
    else if (snapshot->findings.checkpoint->has_graph)
        add_to_graph(snapshot, note);
}
