/* Starts the replay from a keyframe. To an observer, each process that was running then begins
 * with its live blocks and its open phases, as a forked child does. */
#include "replay/keyframe.h"
#include "replay/phase_shares.h"

enum {
    /* A row in memory may be this many times larger than it is in the keyframe. */
    EXPANSION_MAX = 32,
    ALLOWANCE_MIN = 1 << 20
};

static void read_stacks(struct replay *replay, struct column_reader *reader,
                        index_list *translations)
{
    struct stored_stacks stored = {0};
    index_list *stacks = &translations[OF_STACKS], frames = {0}, depths = {0};
    columns_read(reader, &stored_stacks_layout, &stored);
    array_extend(&translations[OF_CALLS], 1);
    array_extend(&frames, 1);
    ARRAY_EACH (call, &stored.calls) {
        struct local_frame frame = dictionary_frame(replay, *call);
        array_push(&translations[OF_CALLS], frame.call);
        array_push(&frames, frame.frame);
    }
    for (uint32_t stack = 0; stack <= STACK_UNKNOWN; stack++)
        array_push(stacks, stack);
    array_extend(&depths, stacks->count);
    ARRAY_EACH (node, &stored.stacks) {
        reader->failed |= node->parent >= stacks->count || node->call >= frames.count ||
                          !replay_allows(replay, LIMIT_STACK_DEPTH, depths.items[node->parent]);
        if (reader->failed)
            break;
        array_push(&depths, depths.items[node->parent] + 1);
        array_push(stacks, stacks_push(&replay->run->stacks, stacks->items[node->parent],
                                       frames.items[node->call]));
    }
    columns_free(&stored_stacks_layout, &stored);
    array_free(&frames);
    array_free(&depths);
}

/* A filter cannot be applied to what is only a sum, so the figures then start again from 0. */
static bool counts_anew(const struct replay *replay)
{
    return replay->mask && filter_picks_blocks(replay->mask->terms);
}

static void clear_figures(struct process *process)
{
    struct totals *totals = &process->totals;
    totals->allocations = totals->allocated_bytes = totals->frees = totals->short_lived = 0;
    totals->live_bytes = totals->live_blocks = totals->peak_bytes = totals->inherited_bytes = 0;
    process->peak_stamp = process->last_stamp;
    process->peak_phase = process->current_phase;
    process->sites.count = process->owner_steps.count = 0;
    ARRAY_EACH (interval, &process->timeline.intervals)
        interval->peak_bytes = interval->allocations = 0;
    ARRAY_EACH (owner, &process->owners)
        owner->allocations = owner->allocated_bytes = owner->live_bytes = owner->peak_bytes =
            owner->recent_peak = 0;
    ARRAY_EACH (thread, &process->threads)
        thread->allocations = thread->allocated_bytes = 0;
    ARRAY_EACH (phase, &process->phases) {
        phase->start_bytes = phase->peak_bytes = phase->end_bytes = phase->allocations = 0;
        phase->allocated_bytes = phase->frees = phase->retained_bytes = phase->unfreed_bytes = 0;
        phase->merged.added_peak_bytes = phase->owners.count = 0;
        phase->loop.allocated = (struct amount){0};
    }
}

/* Several sites become one if the reader hides frames, or has names that the writer lacked. */
static void index_sites(struct image *image)
{
    struct process *process = image->process;
    __typeof__(process->sites) sites = process->sites;
    memset(&process->sites, 0, sizeof process->sites);
    ARRAY_EACH (site, &sites) {
        uint32_t index = heap_site(image, site->stack);
        tally_add(&process->sites.items[index].tally, &site->tally);
    }
    array_free(&sites);
}

static void restore_process(struct replay *replay, struct process *stored)
{
    struct process *process = allocate(1, sizeof *process);
    *process = *stored;
    *stored = (struct process){0};
    run_add_process(replay->run, process);
    timeline_restore(&process->timeline, process->facts.start_stamp);
    ARRAY_EACH (checkpoint, &process->checkpoints)
        checkpoint->error = SCAN_DROPPED;
    if (counts_anew(replay))
        clear_figures(process);
    shares_restore_process(process);
    if (!process->end.recorded)
        return;
    struct image ended = {replay, .process = process};
    index_sites(&ended);
    emit(&ended, (struct replay_event){.kind = EVENT_ENDED});
    map_free(&ended.site_by_stack);
}

static void index_names(struct image *image, const struct stored_image *stored)
{
    struct process *process = image->process;
    for (size_t i = 0; i < process->owners.count; i++)
        *map_slot(&image->owner_by_name, (uintptr_t)process->owners.items[i].name) = i + 1;
    for (size_t i = 0; i < process->counters.count; i++)
        *map_slot(&image->counter_by_name, (uintptr_t)process->counters.items[i].name) = i + 1;
    ARRAY_EACH (rule, &process->owner_rules)
        owner_finder_add(&image->owner_finder, &image->replay->run->names, *rule);
    ARRAY_EACH (count, &stored->checkpoint_counts)
        *map_slot(&image->checkpoint_counts, (uintptr_t)count->name) = (uint32_t)count->key ?: 1;
    for (int of_file = 0; of_file < 2; of_file++) {
        const mapping_site_list *sites =
            of_file ? &process->file_mapping_sites : &process->mapping_sites;
        for (size_t i = 0; i < sites->count; i++)
            *map_slot(&image->mapping_site_by_stack, map_pair(of_file, sites->items[i].stack)) =
                i + 1;
    }
    struct joins *joins = &image->joins;
    for (size_t i = 0; i < joins->list.count; i++) {
        *map_slot(&joins->by_handle, joins->list.items[i].handle) = i + 1;
        if (!joins->list.items[i].ended)
            *map_slot(&joins->running_by_tid, joins->list.items[i].tid) = i + 1;
    }
}

static void restore_dictionary(struct image *image)
{
    struct replay *replay = image->replay;
    ARRAY_EACH (frame, &image->frames)
        if (frame->call)
            *frame = dictionary_frame(replay, replay->calls.items[frame->call]);
    index_sites(image);
    ARRAY_EACH (source, &image->sources)
        source->site =
            source < image->sources.items + image->inherited_sources
                ? hiding_apply(&replay->hiding, &replay->run->stacks, source->whole_stack)
                : heap_site(image, source->whole_stack);
}

/* What is live is counted from the blocks, so that the sums and the table cannot disagree. */
static void count_blocks(struct image *image)
{
    struct process *process = image->process;
    process->totals.live_bytes = 0;
    ARRAY_EACH (owner, &process->owners)
        owner->live_bytes = 0;
    ARRAY_EACH (site, &process->sites)
        site->tally.live = (struct amount){0};
    bool anew = counts_anew(image->replay);
    ARRAY_EACH (open, &image->open_phases) {
        process->phases.items[open->number - 1].retained_bytes = 0;
        open->owners.count = anew ? 0 : open->owners.count;
    }
    image->recent_peak = anew ? 0 : image->recent_peak;
    emit(image, (struct replay_event){.kind = EVENT_TIME});
    heap_count_all(image, image->replay->run->dropped.stamp);
    shares_restore_image(image);

    ARRAY_EACH (newest, &image->newest_by_thread) {
        const struct block *block = blocks_find(&image->blocks, newest->address);
        newest->address = block && !block->inherited ? newest->address : 0;
        newest->counts = !anew;
    }
    heap_find_newest(image);
}

static struct image *restore_image(struct replay *replay, struct stored_image *stored)
{
    struct image *image = allocate(1, sizeof *image);
    *image = stored->image;
    stored->image = (struct image){0};
    image->replay = replay;
    image->process = replay->run->processes.items[stored->process];
    image->whole_peak.bytes = image->process->totals.peak_bytes;
    index_names(image, stored);
    image_index_threads(image);
    restore_dictionary(image);
    if (!replay->scan_bytes_max)
        scans_replay(image);
    memory_restore(memory_of_image(image), &stored->memory, image->inherited_sources);
    array_free(&stored->memory.blocks);
    count_blocks(image);
    ARRAY_EACH (open, &image->open_phases)
        emit(image, (struct replay_event){EVENT_PHASE_BEGAN,
                                          .phase = process_phase(image->process, open->number)});
    return image;
}

static void restore_fork(struct replay *replay, struct stored_fork *stored, struct image *parent)
{
    struct fork *fork = allocate(1, sizeof *fork);
    *fork = stored->fork;
    stored->fork = (struct fork){0};
    fork->parent = replay->run->processes.items[stored->parent];
    ARRAY_EACH (source, &fork->sources)
        source->site = hiding_apply(&replay->hiding, &replay->run->stacks, source->whole_stack);
    memory_restore(memory_of_fork(fork), &stored->memory, UINT32_MAX);
    ARRAY_EACH (change, &stored->changes)
        array_push(&fork->changes, change_restore(change));
    array_push(&replay->forks, fork);
    if (fork->under_way && replay_allows(replay, LIMIT_FORKS, parent->forks.count + 1))
        array_push(&parent->forks, fork);
}

static void restore(struct replay *replay, struct keyframe *keyframe)
{
    struct run *run = replay->run;
    const struct run *stored = &keyframe->run;
    run->dropped = stored->dropped;
    keyframe->run.dropped = (struct dropped){0};
    ARRAY_EACH (gap, &stored->gaps)
        replay_gap(replay, "%s", *gap);
    replay->earlier_gaps = MIN(stored->gaps.count, run->gaps.count);
    run->combined_peak_bytes = counts_anew(replay) ? 0 : stored->combined_peak_bytes;
    run->start_ns = stored->start_ns;
    run->start_stamp = stored->start_stamp;
    run->ns_per_stamp = stored->ns_per_stamp;
    run->unix_offset_ns = stored->unix_offset_ns;
    replay->clock_stamp = keyframe->clock_stamp;
    replay->clock_ns = keyframe->clock_ns;
    replay->skipped_ids = MIN((int64_t)keyframe->skipped_ids, SKIPPED_IDS_MAX);
    ARRAY_EACH (name, &keyframe->names)
        *map_slot(&replay->name_by_key, name->key) =
            names_intern(&run->names, name->name, strlen(name->name));

    replay->is_restoring = true;
    ARRAY_EACH (process, &keyframe->processes)
        restore_process(replay, process);
    AUTO_FREE void **image_by_process = allocate(run->processes.count, sizeof *image_by_process);
    struct stored_image *image = keyframe->images.items;
    ARRAY_EACH (stream, &keyframe->streams) {
        if (stream->begun) {
            stream->consumer = image_by_process[image->process] = restore_image(replay, image);
            image++;
        }
    }
    ARRAY_EACH (fork, &keyframe->forks)
        restore_fork(replay, fork, image_by_process[fork->parent]);
    merge_restore(replay->merge, &keyframe->streams);
    replay->is_restoring = false;
}

void keyframe_take(struct replay *replay, const struct note *entry)
{
    entry_buffer *bytes = &replay->keyframe;
    if (entry->type == ENTRY_KEYFRAME) {
        array_append(bytes, entry->bytes, entry->size);
        return;
    }
    size_t size = bytes->count;
    array_extend(bytes, size + DECODE_PADDING);
    index_list translations[TRANSLATIONS] = {0};
    struct column_reader reader = {{bytes->items, bytes->items + size},
                                   &replay->run->names,
                                   translations,
                                   ALLOWANCE_MIN + EXPANSION_MAX * size,
                                   .failed =
                                       size != entry->numbers[1] || replay->run->dropped.max_bytes};
    struct keyframe keyframe = {0};
    read_stacks(replay, &reader, translations);
    columns_read(&reader, &keyframe_layout, &keyframe);
    array_free(bytes);
    replay->has_damaged_keyframe = reader.failed || !keyframe_is_sound(&keyframe, replay);
    if (replay->has_damaged_keyframe)
        replay_gap(replay, "its keyframe is damaged, so all that came before that is lost");
    else
        restore(replay, &keyframe);
    columns_free(&keyframe_layout, &keyframe);
    for (size_t i = 0; i < TRANSLATIONS; i++)
        array_free(&translations[i]);
}
