/* Works out what a forked child inherits. The parent's state is copied at its "fork begin" note.
 * Its other threads run on until the kernel copies its memory, so their changes are logged. The
 * child records the last stamp that it inherited, and gets the changes up to that. */
#include "replay/forks.h"

#include "replay/keyframe.h"

static void free_fork(struct fork *fork)
{
    memory_clear(memory_of_fork(fork));
    array_free(&fork->sources);
    array_free(&fork->call_paths);
    map_free(&fork->source_by_parents);
    map_free(&fork->path_by_parents);
    array_free(&fork->changes);
    array_free(&fork->phases);
    array_free(&fork->command);
    free(fork);
}

static uint32_t copy_path(struct fork *fork, const call_paths *paths, uint32_t path)
{
    ARRAY(uint32_t) missing = {0};
    for (; path && !map_get(&fork->path_by_parents, path); path = paths->items[path].parent)
        array_push(&missing, path);
    uint32_t copy = map_get(&fork->path_by_parents, path);
    while (missing.count) {
        path = missing.items[--missing.count];
        copy = call_paths_add(&fork->call_paths, copy, paths->items[path].call);
        *map_slot(&fork->path_by_parents, path) = copy;
    }
    array_free(&missing);
    return copy;
}

/* Makes a copy of the parent's block into the child's. */
static void bequeath(struct fork *fork, const struct image *parent, struct block *block)
{
    uint32_t *number = map_slot(&fork->source_by_parents, block->source);
    if (!*number) {
        struct source source = parent->sources.items[block->source];
        source.site = image_stack(parent, block);
        source.path = copy_path(fork, &parent->call_paths, source.path);
        array_push(&fork->sources, source);
        *number = fork->sources.count;
    }
    block->source = *number - 1;
    block->inherited = true;
    block->resizing = false;
    block->era = 0;
}

static void fork_begin(struct image *image, uint64_t stamp)
{
    struct replay *replay = image->replay;
    /* The first copy costs no more than the heap itself. */
    if (!replay_allows(replay, LIMIT_FORKS, image->forks.count + 1) ||
        !replay_allows(replay, LIMIT_FORK_COPIES, replay->forks.count * image->blocks.count))
        return;
    struct fork *fork = allocate(1, sizeof *fork);
    *fork = (struct fork){image->process,
                          stamp,
                          .under_way = true,
                          .blocks = blocks_copy(&image->blocks),
                          .pieces = extents_copy(&image->pools.pieces),
                          .heap_pages = extents_copy(&image->heap_pages.extents),
                          .residue = residue_copy(&image->residue)};
    BLOCKS_EACH (block, &fork->blocks)
        bequeath(fork, image, block);
    ARRAY_EACH (mapping, &image->mappings.list)
        mappings_add(&fork->mappings, *mapping);
    ARRAY_EACH (open, &image->open_phases) {
        const struct phase *phase = process_phase(image->process, open->number);
        array_push(&fork->phases, {phase->name, phase->is_case});
    }
    array_append(&fork->root_regions, image->root_regions.items, image->root_regions.count);
    array_append(&fork->roots, image->roots.items, image->roots.count);
    array_append(&fork->command, image->command.items, image->command.count);
    array_push(&image->forks, fork);
    array_push(&replay->forks, fork);
}

void forks_log(struct image *image, uint64_t stamp, const struct block *block, bool live)
{
    ARRAY_EACH (fork, &image->forks) {
        array_push(&(*fork)->changes, {stamp, live, OF_BLOCK, .block = *block});
        bequeath(*fork, image, &array_last(&(*fork)->changes)->block);
    }
}

void forks_log_mapping(struct image *image, uint64_t stamp, struct mapping mapping, bool live)
{
    ARRAY_EACH (fork, &image->forks)
        array_push(&(*fork)->changes, {stamp, live, OF_MAPPING, .mapping = mapping});
}

void forks_log_piece(struct image *image, uint64_t stamp, struct extent piece, bool live)
{
    ARRAY_EACH (fork, &image->forks)
        array_push(&(*fork)->changes, {stamp, live, OF_PIECE, .piece = piece});
}

static void end_in_parent(struct image *image, struct fork **item)
{
    struct fork *fork = *item;
    *item = image->forks.items[--image->forks.count];
    fork->under_way = false;
    if (fork->claimed)
        free_fork(fork);
}

static void fork_end(struct image *image, uint64_t fork_stamp)
{
    ARRAY_EACH (item, &image->forks) {
        if ((*item)->stamp == fork_stamp) {
            end_in_parent(image, item);
            return;
        }
    }
}

void forks_end_all(struct image *image)
{
    while (image->forks.count)
        end_in_parent(image, image->forks.items);
}

static struct fork **find_fork(const struct replay *replay, uint32_t parent_pid, uint64_t stamp)
{
    ARRAY_EACH (item, &replay->forks)
        if ((*item)->stamp == stamp && (*item)->parent->facts.pid == parent_pid)
            return item;
    return NULL;
}

bool forks_await_child_of(const struct replay *replay, const struct process *parent)
{
    ARRAY_EACH (item, &replay->forks)
        if ((*item)->parent == parent)
            return true;
    return false;
}

static void stop_expecting(struct replay *replay, struct fork **item)
{
    struct fork *fork = *item;
    *item = replay->forks.items[--replay->forks.count];
    fork->claimed = true;
    if (!fork->under_way)
        free_fork(fork);
}

static void fork_result(struct image *image, uint64_t fork_stamp, uint32_t pid)
{
    struct fork **item = find_fork(image->replay, image->process->facts.pid, fork_stamp);
    if (item && pid)
        (*item)->child_pid = pid;
    else if (item)
        stop_expecting(image->replay, item);
}

void fork_note(struct image *image, const struct event *event, const struct note *note)
{
    if (note->type == NOTE_FORK_BEGIN)
        fork_begin(image, event->stamp);
    else if (note->type == NOTE_FORK_END)
        fork_end(image, note->numbers[0]);
    else
        fork_result(image, note->numbers[0], note->numbers[1]);
}

static void apply_change(struct fork *fork, const struct fork_change *change)
{
    struct block *old =
        change->subject == OF_BLOCK ? blocks_find(&fork->blocks, change->block.address) : NULL;
    if (change->subject == OF_MAPPING)
        extents_remove(&fork->heap_pages, change->mapping.start, change->mapping.end);
    if (change->subject == OF_MAPPING && change->live)
        mappings_add(&fork->mappings, change->mapping);
    else if (change->subject == OF_MAPPING)
        mappings_remove(&fork->mappings, change->mapping.start, change->mapping.end);
    else if (change->subject == OF_PIECE && change->live)
        extents_add(&fork->pieces, change->piece);
    else if (change->subject == OF_PIECE)
        extents_remove(&fork->pieces, change->piece.start, change->piece.end);
    else if (change->live)
        blocks_put(&fork->blocks, &change->block);
    else if (old)
        blocks_remove(&fork->blocks, blocks_key(&fork->blocks, old->address), old);
}

static void hand_over(struct fork *fork, struct image *child)
{
    const struct process *parent = fork->parent;
    image_add_command(child, fork->command.items, fork->command.count);
    child->process->sample_bytes = parent->sample_bytes;
    child->process->needs_addresses = true;
    child->blocks = fork->blocks;
    child->mappings = fork->mappings;
    child->sources = fork->sources;
    child->inherited_sources = fork->sources.count;
    child->call_paths = fork->call_paths;
    fork->blocks = (struct block_table){0};
    fork->sources = (source_list){0};
    fork->call_paths = (call_paths){0};
    fork->mappings = (struct mappings){0};
    child->pools.pieces = fork->pieces;
    child->heap_pages.extents = fork->heap_pages;
    child->residue = fork->residue;
    fork->pieces = fork->heap_pages = (extent_set){0};
    fork->residue = (struct residue){0};

    ARRAY_EACH (owner, &parent->owners) {
        uint32_t index = image_owner(child, owner->name); /* the same as in the parent */
        child->process->owners.items[index].is_derived = owner->is_derived;
    }
    ARRAY_EACH (rule, &parent->owner_rules)
        image_add_owner_rule(child, *rule);
    array_append(&child->root_regions, fork->root_regions.items, fork->root_regions.count);
    heap_count_all(child, child->process->facts.start_stamp);
    child->process->totals.inherited_bytes = child->process->totals.live_bytes;
    mapped_inherit(child);
    ARRAY_EACH (root, &fork->roots) {
        const struct block *block = blocks_find(&child->blocks, root->address);
        array_push(&child->roots, {root->name, block && block->named ? root->address : 0});
    }
    ARRAY_EACH (open, &fork->phases) {
        phase_begin(child, open->name, child->usage);
        if (open->is_case)
            case_mark(child, false);
    }
}

bool fork_adopt(struct image *child)
{
    const struct image_facts *facts = &child->process->facts;
    struct fork **item = find_fork(child->replay, facts->parent_pid, facts->fork_stamp);
    if (!item)
        return false;
    ARRAY_EACH (change, &(*item)->changes)
        if (change->stamp <= facts->cut_stamp)
            apply_change(*item, change);
    hand_over(*item, child);
    stop_expecting(child->replay, item);
    return true;
}

void forks_finish(struct replay *replay, bool report_missing)
{
    ARRAY_EACH (item, &replay->forks) {
        const struct process *parent = (*item)->parent;
        uint32_t pid = (*item)->child_pid;
        AUTO_FREE char *which = pid ? format_string(" (pid %u)", pid) : NULL;
        if (report_missing)
            replay_gap(replay, "%s (pid %u) forked a child%s that was not traced",
                       process_name(parent), parent->facts.pid, which ? which : "");
        free_fork(*item);
    }
    array_free(&replay->forks);
}
