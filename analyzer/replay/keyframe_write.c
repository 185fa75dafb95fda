/* Gathers the replay's state into a keyframe's tables. Most rows share their arrays with the
 * replay, which goes on unchanged. */
#include "replay/keyframe.h"
#include "replay/phase_shares.h"

static void write_stacks(struct replay *replay, entry_buffer *out)
{
    struct stacks *stacks = &replay->run->stacks;
    struct stored_stacks stored = {0};
    index_list call_by_frame = {0};
    for (uint32_t number = 1; number < replay->calls.count; number++) {
        struct call call = replay->calls.items[number];
        array_push(&stored.calls, call);
        *array_at(&call_by_frame, stacks_frame(stacks, call.module_key, call.address)) = number;
    }
    for (size_t number = STACK_UNKNOWN + 1; number < stacks->nodes.count; number++) {
        const struct stack_node *node = &stacks->nodes.items[number];
        array_push(&stored.stacks, {node->parent, *array_at(&call_by_frame, node->frame)});
    }
    columns_write(out, &stored_stacks_layout, &stored);
    columns_free(&stored_stacks_layout, &stored);
    array_free(&call_by_frame);
}

static struct stored_image store_image(struct image *image, const struct map *process_numbers)
{
    struct stored_image stored = {map_get(process_numbers, (uintptr_t)image->process) - 1, *image,
                                  .memory = memory_store(memory_of_image(image))};
    ARRAY_EACH (site, &image->process->sites)
        tally_catch_up(&site->tally, image->whole_peak.count);
    uint64_t name;
    uint32_t count;
    for (size_t cursor = 0; map_next(&image->checkpoint_counts, &cursor, &name, &count);)
        array_push(&stored.checkpoint_counts, {count, (const char *)name});
    return stored;
}

static struct stored_fork store_fork(struct fork *fork, const struct map *process_numbers)
{
    struct stored_fork stored = {map_get(process_numbers, (uintptr_t)fork->parent) - 1, *fork,
                                 .memory = memory_store(memory_of_fork(fork))};
    ARRAY_EACH (change, &fork->changes)
        array_push(&stored.changes, change_store(change));
    return stored;
}

/* Lets go of what belongs to the replay, so that the rest can be freed. */
static void unshare(struct keyframe *keyframe)
{
    keyframe->run = (struct run){0};
    array_free(&keyframe->processes);
    ARRAY_EACH (stored, &keyframe->images)
        stored->image = (struct image){0};
    ARRAY_EACH (stored, &keyframe->forks)
        stored->fork = (struct fork){0};
}

void keyframe_write(struct replay *replay, entry_buffer *out)
{
    const struct run *run = replay->run;
    struct keyframe keyframe = {*run, replay->clock_stamp, replay->clock_ns, replay->skipped_ids,
                                .streams = merge_save(replay->merge)};
    struct dropped *dropped = &keyframe.run.dropped;
    dropped->allocations = 0;
    ARRAY_EACH (program, &dropped->programs)
        dropped->allocations += program->allocations;
    ARRAY_EACH (stream, &keyframe.streams)
        if (stream->begun)
            shares_fold(stream->consumer);
    CLEANUP(map_free) struct map process_numbers = {0};
    ARRAY_EACH (process, &run->processes) {
        array_push(&keyframe.processes, **process);
        *map_slot(&process_numbers, (uintptr_t)*process) = keyframe.processes.count;
        raise_to(&dropped->stamp, (*process)->last_stamp);
        dropped->allocations += (*process)->totals.allocations;
    }
    ARRAY_EACH (stream, &keyframe.streams)
        if (stream->begun)
            array_push(&keyframe.images, store_image(stream->consumer, &process_numbers));
    ARRAY_EACH (fork, &replay->forks)
        array_push(&keyframe.forks, store_fork(*fork, &process_numbers));
    uint64_t key;
    uint32_t name;
    for (size_t cursor = 0; map_next(&replay->name_by_key, &cursor, &key, &name);)
        array_push(&keyframe.names, {key, names_text(&run->names, name)});

    write_stacks(replay, out);
    columns_write(out, &keyframe_layout, &keyframe);
    unshare(&keyframe);
    columns_free(&keyframe_layout, &keyframe);
}
