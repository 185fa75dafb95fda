/* Begins and ends phases. The inner loop tracks only the peaks since a phase last began or ended.
 * Each begin or end adds those to the innermost open phase, and a phase that ends adds its own to
 * its parent. */
#include "replay/image.h"
#include "replay/phase_shares.h"

static struct phase *phase_of(const struct image *image, const struct open_phase *open)
{
    return &image->process->phases.items[open->number - 1];
}

static void fold_recent(struct image *image)
{
    struct process *process = image->process;
    struct open_phase *open = image->open_phases.count ? array_last(&image->open_phases) : NULL;
    shares_fold(image);
    if (open) {
        raise_to(&phase_of(image, open)->peak_bytes, image->recent_peak);
        raise_to(&phase_of(image, open)->peak_rss_bytes, image->recent_rss);
    }
    image->recent_peak = process->totals.live_bytes;
    image->recent_rss = image->usage.rss_bytes;
}

static const char *nested_path(struct replay *replay, const struct phase *outer, const char *name)
{
    struct names *names = &replay->run->names;
    size_t count = names->texts.count;
    const char *path = names_format(names, "%s/%s", outer->path, name);
    if (names->texts.count > count)
        replay_allows(replay, LIMIT_PATH_BYTES, replay->path_bytes += strlen(path));
    return path;
}

void phase_begin(struct image *image, const char *name, struct usage usage)
{
    struct process *process = image->process;
    size_t depth = image->open_phases.count;
    if (depth == PHASE_DEPTH_MAX) {
        image->phases_too_deep++;
        image_warn(image, "phases nested more than %d deep were ignored", PHASE_DEPTH_MAX);
        return;
    }
    /* The JSON lists every owner and counter in every phase. A replay that forgets keeps few phases
     * for long. */
    uint64_t occurrences = image->replay->history ? depth : process->phases.count;
    if (!replay_allows(image->replay, LIMIT_PHASE_SHARES,
                       (occurrences + 1) * (process->owners.count + process->counters.count)))
        return;
    fold_recent(image);
    uint32_t parent = depth ? array_last(&image->open_phases)->number : 0;
    const struct totals *totals = &process->totals;
    array_push(&process->phases,
               {parent ? nested_path(image->replay, process_phase(process, parent), name) : name,
                .name = name, .parent = parent, .depth = depth, .serial = ++image->phases_begun,
                .start_bytes = totals->live_bytes, .allocations = totals->allocations,
                .allocated_bytes = totals->allocated_bytes, .frees = totals->frees,
                .start_mapped_bytes = totals->mapped_bytes,
                .peak_mapped_bytes = totals->mapped_bytes, .start = usage});
    run_note_phase(image->replay->run, process, array_last(&process->phases));

    array_push(&image->open_phases, {.number = process->phases.count});
    image_new_era(image);
    marks_add_edge(image, MARK_PHASE_BEGIN, array_last(&process->phases)->path);
    emit(image, (struct replay_event){EVENT_PHASE_BEGAN, .phase = array_last(&process->phases)});
}

/* Null if there is none. */
static struct phase *innermost_phase(const struct image *image)
{
    return image->open_phases.count ? phase_of(image, array_last(&image->open_phases)) : NULL;
}

static struct phase *innermost_case(const struct image *image)
{
    for (size_t depth = image->open_phases.count; depth--;)
        if (phase_of(image, &image->open_phases.items[depth])->is_case)
            return phase_of(image, &image->open_phases.items[depth]);
    return NULL;
}

static void end_innermost(struct image *image, struct usage usage)
{
    fold_recent(image);
    struct open_phase *open = &image->open_phases.items[--image->open_phases.count];
    struct open_phase *parent = image->open_phases.count ? open - 1 : NULL;
    struct phase *phase = phase_of(image, open);
    const struct totals *totals = &image->process->totals;
    phase->end = usage;
    phase->end_bytes = totals->live_bytes;
    phase->end_mapped_bytes = totals->mapped_bytes;
    phase->allocations = totals->allocations - phase->allocations;
    phase->allocated_bytes = totals->allocated_bytes - phase->allocated_bytes;
    phase->frees = totals->frees - phase->frees;
    shares_close(image, open, parent);
    if (parent) {
        struct phase *outer = phase_of(image, parent);
        raise_to(&outer->peak_bytes, phase->peak_bytes);
        raise_to(&outer->peak_rss_bytes, phase->peak_rss_bytes);
        outer->retained_bytes += phase->retained_bytes;
    }
    image_new_era(image);
    marks_add_edge(image, MARK_PHASE_END, phase->path);
    emit(image, (struct replay_event){EVENT_PHASE_ENDED, .phase = phase});
}

/* Only its own end ends a case. Else one case's mistake would change the names of all after it. */
void phase_end(struct image *image, struct usage usage)
{
    if (image->phases_too_deep)
        image->phases_too_deep--;
    else if (!innermost_phase(image) || innermost_phase(image)->is_case)
        image_warn(image, "heapsake_phase_end was called with no phase to end");
    else
        end_innermost(image, usage);
}

void case_end(struct image *image, struct usage usage)
{
    const struct phase *ending = innermost_case(image);
    if (!ending) {
        image_warn(image, "heapsake_case_end was called with no case to end");
        return;
    }
    image->phases_too_deep = 0;
    for (struct phase *left; (left = innermost_phase(image)) != ending;
         end_innermost(image, usage)) {
        left->unfinished = true;
        image_warn(image, "the phase %s was still open when its case ended", left->path);
    }
    end_innermost(image, usage);
}

void case_mark(struct image *image, bool is_skipped)
{
    struct phase *phase = is_skipped ? innermost_case(image) : innermost_phase(image);
    if (!phase || (image->phases_too_deep && !is_skipped))
        return;
    phase->is_case = true;
    phase->is_skipped = is_skipped;
    if (!*phase->name)
        image_warn(image, "a case has no name");
}

void case_note(struct image *image, const struct event *event, const struct note *note)
{
    (void)event;
    case_mark(image, note->numbers[0]);
}

void loop_note(struct image *image, const struct event *event, const struct note *note)
{
    (void)event;
    struct phase *phase = innermost_phase(image);
    if (!phase) {
        image->process->has_stray_loop = true;
        image_warn(image, STRAY_LOOP_ADVICE);
        return;
    }
    if (image->phases_too_deep)
        return;
    struct loop *loop = &phase->loop;
    const struct totals *totals = &image->process->totals;
    struct amount so_far = {totals->allocations, totals->allocated_bytes};
    if (note->type == NOTE_ITERATIONS)
        loop->iterations = note->numbers[0];
    else if (note->type == NOTE_LOOP_BEGIN)
        *loop = (struct loop){loop->number + 1, true, so_far, loop->iterations};
    else if (loop->is_running)
        *loop = (struct loop){loop->number, false, amount_less(so_far, loop->allocated),
                              loop->iterations};
    else
        image_warn(image, "heapsake_loop_end was called with no loop to end");
}

static void count_unfreed(struct image *image)
{
    struct process *process = image->process;
    AUTO_FREE uint64_t *bytes = allocate(process->phases.count + 1, sizeof *bytes);
    BLOCKS_EACH (block, &image->blocks)
        bytes[image->eras.items[block->era].phase] += block->excluded ? 0 : block->size;
    process_sum_nested(process, bytes);
    for (size_t i = 0; i < process->phases.count; i++)
        process->phases.items[i].unfreed_bytes = bytes[i + 1];
}

static void count_leaked(struct process *process)
{
    const struct checkpoint *checkpoint = process_leak_checkpoint(process);
    if (!checkpoint || checkpoint->error || !checkpoint->has_graph)
        return;
    AUTO_FREE uint64_t *bytes = allocate(process->phases.count + 1, sizeof *bytes);
    ARRAY_EACH (route, &checkpoint->lost.own.routes)
        bytes[route->phase] += route->amount.bytes;
    process_sum_nested(process, bytes);
    ARRAY_EACH (phase, &process->phases) {
        phase->leaked_bytes = bytes[phase_number(process, phase)];
        phase->knows_leaks = phase->start.stamp <= checkpoint->stamp;
    }
}

void phases_finish(struct image *image)
{
    struct process *process = image->process;
    struct usage last = image->usage;
    last.stamp = process->last_stamp;
    last.time_ns = MAX(last.time_ns, process->facts.start_ns + process_time(process, last.stamp));
    for (image->phases_too_deep = 0; image->open_phases.count; end_innermost(image, last))
        innermost_phase(image)->unfinished = true;
    fold_recent(image);
    shares_finish(image);
    if (!process->phases.count)
        return;
    count_unfreed(image);
    count_leaked(process);
}
