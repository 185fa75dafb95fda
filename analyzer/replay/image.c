#include "replay/image.h"

#include <inttypes.h>

#include "replay/keyframe.h"

/* Caps the warnings of a program that errs in a loop, or of a file that is damaged throughout. */
enum {
    MESSAGES_MAX = 50
};

#define ADD_MESSAGE(list, names, format) \
    do { \
        va_list arguments; \
        va_start(arguments, format); \
        bool fresh = (list)->count < MESSAGES_MAX; \
        const char *message = fresh ? names_vformat(names, format, arguments) : NULL; \
        va_end(arguments); \
        for (size_t i = 0; i < (list)->count; i++) \
            fresh &= (list)->items[i] != message; \
        if (fresh) \
            array_push(list, message); \
    } while (0)

void image_warn(struct image *image, const char *format, ...)
{
    ADD_MESSAGE(&image->process->warnings, &image->replay->run->names, format);
}

void replay_gap(struct replay *replay, const char *format, ...)
{
    ADD_MESSAGE(&replay->run->gaps, &replay->run->names, format);
}

uint32_t image_owner(struct image *image, const char *name)
{
    struct owner *owner =
        array_keyed(&image->process->owners, &image->owner_by_name, (uintptr_t)name);
    owner->name = name;
    replay_allows(image->replay, LIMIT_OWNERS, image->process->owners.count);
    return owner - image->process->owners.items;
}

void image_add_owner_rule(struct image *image, const char *rule)
{
    if (!owner_rule_is_valid(rule) || image->process->owner_rules.count == OWNER_RULES_MAX) {
        image_warn(image,
                   "a line of " VARIABLE_OWNER_OF
                   " was ignored: it can have %d, and each is " OWNER_RULE_FORMS,
                   OWNER_RULES_MAX);
        return;
    }
    array_push(&image->process->owner_rules, rule);
    owner_finder_add(&image->owner_finder, &image->replay->run->names, rule);
}

uint32_t image_owner_of_stack(struct image *image, uint32_t stack)
{
    const char *name = owner_of_stack(&image->owner_finder, &image->replay->run->stacks, stack);
    size_t count = image->process->owners.count;
    /* A module's name is the end of its path, and so is not yet a name of its own. */
    uint32_t index = name ? image_owner(image, names_keep(&image->replay->run->names, name)) : 0;
    image->process->owners.items[index].is_derived |= index == count;
    return index;
}

void image_new_era(struct image *image)
{
    uint32_t phase = image->open_phases.count ? array_last(&image->open_phases)->number : 0;
    image->process->current_phase = phase;
    array_push(&image->eras,
               {phase, image->process->checkpoints.count + image->process->marks.count});
}

void image_reach(struct image *image, uint64_t stamp)
{
    struct process *process = image->process;
    process->last_stamp = MAX(process->last_stamp, stamp);
    timeline_advance(&process->timeline, stamp, process->totals.live_bytes,
                     process->totals.allocations);
}

void *image_begin(void *context, const struct image_facts *facts)
{
    struct replay *replay = context;
    struct names *names = &replay->run->names;
    struct image *image = allocate(1, sizeof *image);
    struct process *process = allocate(1, sizeof *process);
    *image =
        (struct image){replay, process, .usage = {facts->start_stamp, .time_ns = facts->start_ns}};
    *process = (struct process){*facts, names_keep(names, facts->allocator),
                                .peak_stamp = facts->start_stamp, .last_stamp = facts->start_stamp};
    run_add_process(replay->run, process);
    image_owner(image, names_keep(names, NO_OWNER));
    replay_keep_time(replay, facts->start_stamp, facts->start_ns);
    array_extend(&image->eras, 2);
    array_extend(&image->newest_by_thread, 2);
    array_extend(&image->stacks, STACK_FIRST);
    timeline_start(&process->timeline, facts->start_stamp, 0);

    if (facts->flags & IMAGE_FORKED && !fork_adopt(image))
        image_warn(image,
                   "the blocks that it inherited are unknown: its parent did not record the fork");
    /* A child's first peak is what it inherited, in the phases that it inherited. */
    process->peak_phase = process->current_phase;
    return image;
}

void image_add_command(struct image *image, const char *bytes, size_t size)
{
    array_append(&image->command, bytes, size);
    while (image->command_split < image->command.count) {
        const char *word = image->command.items + image->command_split;
        const char *end = memchr(word, '\0', image->command.count - image->command_split);
        if (!end)
            return;
        array_push(&image->process->command,
                   names_from(&image->replay->run->names, word, end - word));
        image->command_split += end + 1 - word;
    }
}

static void warn_of_strays(struct image *image)
{
    const struct totals *totals = &image->process->totals;
    bool is_attached = process_was_attached(image->process);
    if (totals->unknown_frees && !is_attached)
        image_warn(image,
                   "%" PRIu64 " of its frees were of blocks that the shim never saw allocated",
                   totals->unknown_frees);
    if (totals->missed_frees)
        image_warn(image,
                   "%" PRIu64 " of its blocks were freed in a way that the shim did not see%s",
                   totals->missed_frees,
                   is_attached ? ", as through a pointer to free from before the attach, so others "
                                 "may only look live"
                               : "");
    if (totals->unknown_retags)
        image_warn(image, "%" PRIu64 " of its calls to heapsake_retag named no live block",
                   totals->unknown_retags);
}

static void free_image(struct image *image)
{
    memory_clear(memory_of_image(image));
    scans_drop(image, 0);
    array_free(&image->scans);
    array_free(&image->newest_by_thread);
    array_free(&image->thread_by_slot);
    map_free(&image->mapping_site_by_stack);
    array_free(&image->lanes);
    array_free(&image->frames);
    array_free(&image->stacks);
    array_free(&image->paths_by_stack);
    array_free(&image->call_paths);
    array_free(&image->sources);
    map_free(&image->site_by_stack);
    map_free(&image->owner_by_name);
    map_free(&image->counter_by_name);
    map_free(&image->thread_by_tid);
    map_free(&image->checkpoint_counts);
    array_free(&image->command);
    array_free(&image->eras);
    array_free(&image->open_phases);
    owner_finder_free(&image->owner_finder);
    array_free(&image->forks);
    free(image);
}

void image_end(void *context, struct image_end end)
{
    struct image *image = context;
    struct process *process = image->process;
    const struct image_facts *facts = &process->facts;
    process->end = end;
    bool timed = image->clock_stamp > facts->start_stamp && image->clock_ns > facts->start_ns;
    process->ns_per_stamp = timed && facts->clock == STAMP_CYCLES
                                ? (double)(image->clock_ns - facts->start_ns) /
                                      (double)(image->clock_stamp - facts->start_stamp)
                                : 1;
    process->totals.cpu_ns = image->usage.cpu_ns;
    /* The shim also takes a reading before an exec that fails. */
    if (end.ending == ENDING_NONE && process->last_reading == READ_BY_SHIM)
        process->last_reading = READ_BY_NO_ONE;
    process->end_phase = process->current_phase;
    forks_end_all(image);
    snapshot_close(image);
    runtimes_advise(image->replay->run, process);
    phases_finish(image);
    marks_add(image, end.ending == ENDING_EXIT ? "exit" : "end", MARK_END);
    heap_finish(image);
    mapped_finish(image);
    joins_finish(image);
    warn_of_strays(image);
    emit(image, (struct replay_event){.kind = EVENT_ENDED});
    if (image->replay->follows && !forks_await_child_of(image->replay, process))
        process_shed(process);
    free_image(image);
}
