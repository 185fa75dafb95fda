/* Drops what has ended, so that a replay which follows a run for days needs no more memory at the
 * end than at the start. The observer has already had its events. */
#include "replay/image.h"

enum {
    HISTORY_MIN = 4096
};

static void forget_phases(struct image *image)
{
    struct process *process = image->process;
    BLOCKS_EACH (block, &image->blocks)
        block->era =
            block->era ? image_depth_of(image, image->eras.items[block->era].phase) + 1 : 0;
    ARRAY_EACH (mapping, &image->mappings.list)
        mapping->phase = image_depth_of(image, mapping->phase);
    ARRAY_EACH (lane, &image->lanes)
        ARRAY_EACH (part, &lane->remapping)
            part->phase = image_depth_of(image, part->phase);

    size_t kept = 0;
    image->eras.count = 2;
    for (size_t i = 0; i < process->phases.count; i++) {
        struct phase *phase = &process->phases.items[i];
        if (kept < image->open_phases.count && image->open_phases.items[kept].number == i + 1) {
            phase->parent = kept;
            process->phases.items[kept] = *phase;
            image->open_phases.items[kept].number = kept + 1;
            array_push(&image->eras, {.phase = ++kept});
        } else {
            array_free(&phase->owners);
            array_free(&phase->counters);
        }
    }
    process->current_phase = process->phases.count = kept;
    process->peak_phase = 0;
}

static void forget_threads(struct image *image)
{
    struct process *process = image->process;
    AUTO_FREE uint32_t *numbers = allocate(process->threads.count + 1, sizeof *numbers);
    uint32_t kept = 0;
    map_free(&image->thread_by_tid);
    for (size_t i = 0; i < process->threads.count; i++) {
        struct thread thread = process->threads.items[i];
        if (!thread.ended) {
            process->threads.items[kept++] = thread;
            numbers[i + 1] = *map_slot(&image->thread_by_tid, thread.tid) = kept;
        }
    }
    process->threads.count = kept;
    ARRAY_EACH (lane, &image->lanes)
        lane->thread = numbers[lane->thread];
    /* `newest_by_thread` is not renumbered: nothing that follows a run shows short-lived blocks. */
}

void image_forget(struct image *image)
{
    struct process *process = image->process;
    /* Forgetting takes a pass over the blocks, so wait until there is enough to be worth that. */
    size_t history = image->eras.count + process->threads.count + 64 * process->checkpoints.count;
    if (history < image->history_kept + HISTORY_MIN + image->blocks.count / 8 || image->snapshot)
        return;
    ARRAY_EACH (checkpoint, &process->checkpoints)
        checkpoint_free(checkpoint);
    process->checkpoints.count = 0;
    forget_phases(image);
    forget_threads(image);
    image->history_kept = image->eras.count + process->threads.count;
}
