/* A keyframe is untrusted input. This checks all that the replay would otherwise have made true
 * itself, before any of it is used. Calls and stacks were checked as they were translated. */
#include "replay/keyframe.h"

/* Whether the condition holds for every item of an array. */
#define ALL(item, array, condition) \
    ({ \
        bool all_##item = true; \
        ARRAY_EACH (item, array) \
            all_##item = all_##item && (condition); \
        all_##item; \
    })

#define INDEX_OF(item, array) ((size_t)((item) - (array)->items))

/* Each phase is in the one before it, or beside that or one around that. */
static bool are_phases_sound(const struct process *process)
{
    uint32_t open[PHASE_DEPTH_MAX + 1] = {0}, depth = 0;
    ARRAY_EACH (phase, &process->phases) {
        if (phase->depth > depth || phase->depth == PHASE_DEPTH_MAX ||
            phase->parent != open[phase->depth] || !ALL(owner, &phase->owners, owner->name))
            return false;
        open[depth = phase->depth + 1] = phase_number(process, phase);
    }
    return MAX(MAX(process->peak_phase, process->current_phase), process->end_phase) <=
           process->phases.count;
}

static bool are_owners_distinct(const struct process *process)
{
    CLEANUP(map_free) struct map names = {0};
    ARRAY_EACH (owner, &process->owners)
        *map_slot(&names, (uintptr_t)owner->name) = true;
    return names.count && names.count == process->owners.count &&
           strcmp(process->owners.items->name, NO_OWNER) == 0;
}

static bool is_process_sound(const struct process *process, struct replay *replay)
{
    const struct marks *marks = &process->marks;
    return are_phases_sound(process) && are_owners_distinct(process) &&
           ALL(step, &process->owner_steps, step->index < process->owners.count) &&
           ALL(step, &process->counter_steps, step->index < process->counters.count) &&
           timeline_is_sound(&process->timeline) && process->sentinels.count <= SENTINELS_MAX &&
           process->owner_rules.count <= OWNER_RULES_MAX &&
           ALL(rule, &process->owner_rules, owner_rule_is_valid(*rule)) &&
           (!marks->list.count || (process->sample_bytes && marks->count)) &&
           ALL(mark, &marks->list, mark->kind <= MARK_END && mark->number) &&
           replay_allows(replay, LIMIT_OWNERS, process->owners.count) &&
           replay_allows(replay, LIMIT_LABELS, process->labels.count);
}

/* How many of each there are for a block or a mapping to refer to. */
struct counts {
    size_t sources, eras, owners, phases;
};

static bool are_blocks_sound(const stored_blocks *blocks, struct counts counts)
{
    return ALL(block, blocks,
               block->source < counts.sources && block->era < counts.eras &&
                   block->owner < counts.owners);
}

#define ARE_MAPPINGS_SOUND(list, counts) \
    ALL(mapping, list, mapping->owner < (counts).owners && mapping->phase <= (counts).phases)

static bool is_memory_sound(const struct stored_memory *memory, struct counts counts,
                            struct replay *replay)
{
    /* Mappings are added one by one, which is quick only if they are in order. */
    return are_blocks_sound(&memory->blocks, counts) &&
           ARE_MAPPINGS_SOUND(&memory->mappings, counts) &&
           ALL(each, &memory->mappings,
               each == memory->mappings.items || each[-1].end <= each->start) &&
           replay_allows(replay, LIMIT_ROOTS, MAX(memory->roots.count, memory->root_regions.count));
}

static bool are_sources_sound(const source_list *sources, const call_paths *paths, size_t owners)
{
    return ALL(path, paths, path->parent < MAX(INDEX_OF(path, paths), 1)) &&
           ALL(source, sources, source->path < MAX(paths->count, 1) && source->owner <= owners);
}

/* `number` is a source's index plus one, or 0. */
static bool is_own_source(const struct image *image, uint32_t number)
{
    return !number || (number > image->inherited_sources && number <= image->sources.count);
}

static bool is_dictionary_sound(const struct image *image, size_t owners)
{
    return are_sources_sound(&image->sources, &image->call_paths, owners) &&
           image->inherited_sources <= image->sources.count && image->stacks.count >= STACK_FIRST &&
           is_own_source(image, image->undefined_source) &&
           ALL(stack, &image->stacks, is_own_source(image, stack->source)) &&
           ALL(path, &image->paths_by_stack, path->path < MAX(image->call_paths.count, 1));
}

static bool are_open_phases_sound(const struct image *image, const struct process *process)
{
    uint32_t outer = 0;
    ARRAY_EACH (open, &image->open_phases) {
        if (!open->number || open->number > process->phases.count ||
            process_phase(process, open->number)->parent != outer ||
            process_phase(process, open->number)->merged.count ||
            open->owners.count > process->owners.count ||
            open->counter_peaks.count > process->counters.count)
            return false;
        outer = open->number;
    }
    return outer == process->current_phase;
}

static bool are_scans_sound(const struct image *image, const struct process *process,
                            struct counts counts, struct replay *replay)
{
    counts.phases = UINT32_MAX; /* A graph does not use those of mappings. */
    return (!image->scans.count || !process->sample_bytes) &&
           image->scans.count <= KEPT_SCANS_MAX &&
           ALL(scan, &image->scans,
               scan->checkpoint < process->checkpoints.count &&
                   (scan == image->scans.items || scan[-1].checkpoint < scan->checkpoint) &&
                   scan->sentinels.count <= SENTINELS_MAX &&
                   is_memory_sound(&scan->memory, counts, replay));
}

static bool is_image_sound(const struct stored_image *stored, const struct process *process,
                           struct replay *replay)
{
    const struct image *image = &stored->image;
    struct counts counts = {image->sources.count, image->eras.count, process->owners.count,
                            process->phases.count};
    return is_memory_sound(&stored->memory, counts, replay) &&
           is_dictionary_sound(image, counts.owners) && are_open_phases_sound(image, process) &&
           are_scans_sound(image, process, counts, replay) && image->eras.count >= 2 &&
           image->newest_by_thread.count >= 2 && image->command_split <= image->command.count &&
           !process->end.recorded && !process->unjoined_sites.count &&
           ALL(era, &image->eras,
               era->phase <= counts.phases &&
                   (process->marks.count ||
                    era->checkpoints_before <= process->checkpoints.count)) &&
           ALL(lane, &image->lanes,
               lane->thread <= process->threads.count &&
                   lane->thread < image->newest_by_thread.count && lane->owner < counts.owners &&
                   lane->resizing_owner < counts.owners &&
                   ARE_MAPPINGS_SOUND(&lane->remapping, counts));
}

static bool is_fork_sound(const struct stored_fork *stored, const struct process *parent,
                          struct replay *replay)
{
    const struct fork *fork = &stored->fork;
    struct counts counts = {fork->sources.count, 1, parent->owners.count, UINT32_MAX};
    return is_memory_sound(&stored->memory, counts, replay) &&
           are_sources_sound(&fork->sources, &fork->call_paths, counts.owners) &&
           !(fork->under_way && parent->end.recorded) &&
           ALL(change, &stored->changes,
               change->block.count + change->mapping.count + change->piece.count == 1 &&
                   are_blocks_sound(&change->block, counts) &&
                   (!change->block.count || change->block.items->gap) &&
                   ARE_MAPPINGS_SOUND(&change->mapping, counts));
}

bool keyframe_is_sound(const struct keyframe *keyframe, struct replay *replay)
{
    const struct process *processes = keyframe->processes.items;
    size_t count = keyframe->processes.count, running = 0, begun = 0;
    AUTO_FREE bool *has_image = allocate(count, sizeof *has_image);
    ARRAY_EACH (stored, &keyframe->images) {
        if (stored->process >= count || has_image[stored->process])
            return false;
        has_image[stored->process] = true;
    }
    ARRAY_EACH (process, &keyframe->processes)
        running += !process->end.recorded;
    ARRAY_EACH (stream, &keyframe->streams)
        begun += stream->begun;
    return keyframe->run.dropped.max_bytes && keyframe->skipped_ids <= UINT32_MAX &&
           running == keyframe->images.count && begun == running &&
           merge_can_restore(replay->merge, &keyframe->streams) &&
           ALL(process, &keyframe->processes, is_process_sound(process, replay)) &&
           ALL(stored, &keyframe->images,
               is_image_sound(stored, &processes[stored->process], replay)) &&
           ALL(stored, &keyframe->forks,
               stored->parent < count && is_fork_sound(stored, &processes[stored->parent], replay));
}
