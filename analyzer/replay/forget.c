/* Bounds what a replay keeps of the phases, threads, checkpoints and processes that have ended, so
 * that one which follows a run for days, or writes keyframes for it, does not grow. The first and
 * the latest of each kind stay, and the rest are counted. */
#include "replay/keyframe.h"

enum {
    HISTORY_MIN = 4096,
    CHECKPOINT_WEIGHT = 64,
    FIRST_CHECKPOINTS_KEPT = 4, /* of each name */
    PROCESS_WEIGHT = 4,
    PROGRAMS_MAX = 64
};

/* Returns, for each old count of checkpoints, how many of those stay. */
static uint32_t *forget_checkpoints(struct process *process, const struct image *image,
                                    size_t history)
{
    size_t count = process->checkpoints.count, firsts = 0;
    uint32_t *numbers = allocate(count + 1, sizeof *numbers), kept = 0;
    for (uint32_t i = 0; i < count; numbers[++i] = kept) {
        struct checkpoint *checkpoint = &process->checkpoints.items[i];
        struct kept_scan *scan = image ? array_find(&image->scans, checkpoint, i) : NULL;
        if (scan)
            scan->checkpoint = kept;
        if ((checkpoint->occurrence <= FIRST_CHECKPOINTS_KEPT && firsts++ < history) || scan ||
            i + history >= count || checkpoint->judges_leaks || checkpoint->at_exit)
            process->checkpoints.items[kept++] = *checkpoint;
        else
            checkpoint_free(checkpoint);
    }
    process->dropped_checkpoints += count - kept;
    process->checkpoints.count = kept;
    return numbers;
}

/* The counts number a name's occurrences. A program may never use one name twice. */
static void forget_names(struct image *image)
{
    struct map counts = {0};
    uint64_t name;
    uint32_t count;
    for (size_t cursor = 0; map_next(&image->checkpoint_counts, &cursor, &name, &count);)
        if (count > 1 && counts.count < HISTORY_MIN)
            *map_slot(&counts, name) = count;
    ARRAY_EACH (checkpoint, &image->process->checkpoints)
        raise_to(map_slot(&counts, (uintptr_t)checkpoint->name), checkpoint->occurrence);
    ARRAY_EACH (mark, &image->process->marks.list)
        raise_to(map_slot(&counts, (uintptr_t)mark->name), mark->occurrence);
    map_free(&image->checkpoint_counts);
    image->checkpoint_counts = counts;
}

struct renumbering {
    const struct image *image;
    const uint32_t *phases, *checkpoints;
    uint32_t *by_old;
    ARRAY(struct era) eras;
    struct map by_content;
};

/* Eras that no longer differ become one, and those without a block go. */
static uint32_t renumber_era(struct renumbering *renumbering, uint32_t number)
{
    if (!number || renumbering->by_old[number])
        return renumbering->by_old[number];
    const struct process *process = renumbering->image->process;
    struct era era = renumbering->image->eras.items[number];
    era.phase = renumbering->phases[era.phase];
    era.checkpoints_before = process->marks.count
                                 ? marks_at_most(&process->marks, era.checkpoints_before)
                                 : renumbering->checkpoints[era.checkpoints_before];
    struct era *same = array_keyed(&renumbering->eras, &renumbering->by_content,
                                   map_pair(era.phase, era.checkpoints_before));
    *same = era;
    return renumbering->by_old[number] = same - renumbering->eras.items;
}

static void renumber_memory(struct image *image, const uint32_t *phases,
                            const uint32_t *checkpoints)
{
    AUTO_FREE uint32_t *by_old = allocate(image->eras.count, sizeof *by_old);
    struct renumbering renumbering = {image, phases, checkpoints, .by_old = by_old};
    array_extend(&renumbering.eras, 1);
    uint32_t current = renumber_era(&renumbering, image->eras.count - 1);
    BLOCKS_EACH (block, &image->blocks)
        block->era = renumber_era(&renumbering, block->era);
    ARRAY_EACH (scan, &image->scans)
        ARRAY_EACH (block, &scan->memory.blocks)
            block->era = renumber_era(&renumbering, block->era);
    array_push(&renumbering.eras, renumbering.eras.items[current]); /* New blocks take the last. */
    image->eras.count = 0;
    array_append(&image->eras, renumbering.eras.items, renumbering.eras.count);
    array_free(&renumbering.eras);
    map_free(&renumbering.by_content);

    ARRAY_EACH (open, &image->open_phases)
        open->number = phases[open->number];
    ARRAY_EACH (mapping, &image->mappings.list)
        mapping->phase = phases[mapping->phase];
    ARRAY_EACH (lane, &image->lanes)
        ARRAY_EACH (part, &lane->remapping)
            part->phase = phases[part->phase];
}

/* Returns each thread's new number, or 0. One whose last block is live stays, as that block may yet
 * count as short-lived. */
static uint32_t *forget_threads(struct process *process, const struct image *image, size_t history)
{
    size_t count = process->threads.count;
    uint32_t *numbers = allocate(count + 1, sizeof *numbers), kept = 0;
    for (size_t i = 0; image && i < image->lanes.count; i++)
        numbers[image->lanes.items[i].thread] = true;
    for (size_t number = 1; number <= count; number++) {
        const struct thread *thread = &process->threads.items[number - 1];
        bool has_newest = image && !image->replay->follows &&
                          number < image->newest_by_thread.count &&
                          image->newest_by_thread.items[number].address;
        if (numbers[number] || has_newest || number == 1 || number + history > count ||
            (image && !thread->ended)) {
            process->threads.items[kept++] = *thread;
            numbers[number] = kept;
        }
    }
    numbers[0] = 0;
    process->dropped_threads += count - kept;
    process->threads.count = kept;
    return numbers;
}

static void renumber_threads(struct image *image, const uint32_t *numbers, size_t count)
{
    __typeof__(image->newest_by_thread) newest = {0};
    array_extend(&newest, image->process->threads.count + 2);
    for (size_t old = 0; old <= count && old < image->newest_by_thread.count; old++)
        if (numbers[old] || !old)
            *array_at(&newest, numbers[old]) = image->newest_by_thread.items[old];
    array_free(&image->newest_by_thread);
    image->newest_by_thread = newest;
    ARRAY_EACH (lane, &image->lanes)
        lane->thread = numbers[lane->thread];
    image_index_threads(image);
}

void image_index_threads(struct image *image)
{
    map_free(&image->thread_by_tid);
    for (size_t i = 0; i < image->process->threads.count; i++)
        *map_slot(&image->thread_by_tid, image->process->threads.items[i].tid) = i + 1;
    array_free(&image->thread_by_slot);
    heap_find_newest(image);
}

/* `image` is null if the process has ended. */
static void forget_history(struct replay *replay, struct process *process, struct image *image)
{
    size_t thread_count = process->threads.count;
    AUTO_FREE uint32_t *phases = phases_merge(replay, process);
    AUTO_FREE uint32_t *checkpoints = forget_checkpoints(process, image, replay->history);
    AUTO_FREE uint32_t *threads = forget_threads(process, image, replay->history);
    if (!image)
        return;
    image_unsort_blocks(image);
    renumber_memory(image, phases, checkpoints);
    renumber_threads(image, threads, thread_count);
    if (image->checkpoint_counts.count > 2 * (HISTORY_MIN + replay->history))
        forget_names(image);
}

static size_t history_of(const struct image *image)
{
    const struct process *process = image->process;
    return image->eras.count + process->threads.count +
           CHECKPOINT_WEIGHT * process->checkpoints.count;
}

void image_forget(struct image *image)
{
    if (image->snapshot) /* Its graph has the old numbers. */
        return;
    forget_history(image->replay, image->process, image);
    image->history_kept = history_of(image);
}

/* Forgetting takes a pass over the blocks, so it waits until there is enough to be worth that. */
void image_forget_if_due(struct image *image)
{
    if (history_of(image) >=
        image->history_kept + HISTORY_MIN + 4 * image->replay->history + image->blocks.count / 8)
        image_forget(image);
}

static void count_dropped(struct dropped *dropped, const struct process *process)
{
    const char *path = process->command.count ? process->command.items[0] : NULL;
    if (dropped->programs.count >= PROGRAMS_MAX && !array_find(&dropped->programs, path, path))
        path = NULL;
    struct dropped_program *program = array_named(&dropped->programs, path, path);
    program->images++;
    program->allocations += process->totals.allocations;
    program->allocated_bytes += process->totals.allocated_bytes;
    raise_to(&program->peak_bytes, process->totals.peak_bytes);
}

void replay_forget_processes(struct replay *replay)
{
    struct run *run = replay->run;
    run_sort_processes(run);
    size_t count = run->processes.count, later = 0, kept = 0;
    AUTO_FREE bool *is_dropped = allocate(count + 1, sizeof *is_dropped);
    for (size_t number = count; number; number--) {
        struct process *process = run->processes.items[number - 1];
        if (!process->end.recorded)
            continue;
        is_dropped[number] = PROCESS_WEIGHT * later++ >= replay->history && number > 1 &&
                             process->facts.pid != replay->launch.pid &&
                             !forks_await_child_of(replay, process);
        forget_history(replay, process, NULL);
    }
    completeness_settle(replay, is_dropped);
    for (size_t number = 1; number <= count; number++) {
        struct process *process = run->processes.items[number - 1];
        if (is_dropped[number]) {
            count_dropped(&run->dropped, process);
            process_free(process);
        } else {
            run->processes.items[kept++] = process;
        }
    }
    run->processes.count = kept;
}
