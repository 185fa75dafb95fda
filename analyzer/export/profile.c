#include "export/profile.h"

#include "format/hash.h"

static struct profile *profile_of(struct export *export)
{
    if (!export->collected) {
        struct profile *profile = export->collected = allocate(1, sizeof *profile);
        for (enum axis axis = 0; axis < AXES; axis++)
            timeline_start(&profile->timelines[axis], 0, 0);
    }
    return export->collected;
}

/* As with the model's sites: until something changes, it is what it was at every peak since. */
static void settle_sample(const struct profile *profile, struct sample *sample)
{
    sample->at_peak = sample->peak_count == profile->peak_count ? sample->at_peak : sample->live;
    sample->peak_count = profile->peak_count;
}

static void settle_process(const struct profile *profile, struct process_profile *part)
{
    part->counted_at_peak =
        part->peak_count == profile->peak_count ? part->counted_at_peak : part->counting;
    part->peak_count = profile->peak_count;
}

static void move_total(struct profile *profile, uint64_t bytes)
{
    for (enum axis axis = 0; axis < AXES; axis++) {
        struct timeline *timeline = &profile->timelines[axis];
        timeline_advance(timeline, profile->now[axis], profile->live_bytes);
        raise_to(&array_last(&timeline->intervals)->peak_bytes, profile->live_bytes + bytes);
    }
    profile->live_bytes += bytes;
    if (profile->live_bytes > profile->peak_bytes) {
        profile->peak_bytes = profile->live_bytes;
        profile->peak_count++;
        memcpy(profile->peak_at, profile->now, sizeof profile->now);
    }
}

static void set_counting(struct profile *profile, struct process_profile *part, bool counting)
{
    if (part->counting == counting)
        return;
    settle_process(profile, part);
    part->counting = counting;
    profile->last_live_bytes = profile->live_bytes;
    memcpy(profile->last_at, profile->now, sizeof profile->now);
    move_total(profile, counting ? part->live_bytes : -part->live_bytes);
}

static void keep_moment(struct process_profile *part)
{
    ARRAY_EACH (sample, &part->samples)
        sample->at_moment = sample->live;
}

static void count_bytes(struct profile *profile, struct process_profile *part,
                        const struct replay_event *event)
{
    struct origin origin = event->origin;
    uint64_t key =
        hash_number(hash_number((uintptr_t)origin.owner) + (uintptr_t)origin.phase) + origin.stack;
    struct sample *sample = array_keyed(&part->samples, &part->index, key);
    bool gained = event->kind == EVENT_ALLOCATED || event->kind == EVENT_GAINED;
    uint64_t bytes = gained ? event->amount.bytes : -event->amount.bytes;
    sample->origin = origin;
    settle_sample(profile, sample);
    if (gained)
        amount_add(&sample->live, event->amount);
    else
        sample->live = amount_less(sample->live, event->amount);
    part->live_bytes += bytes;
    if (!part->counting)
        return;
    if (event->kind == EVENT_ALLOCATED)
        amount_add(&sample->allocated, event->amount);
    profile->now[AXIS_TURNOVER] += event->amount.bytes;
    move_total(profile, bytes);
}

static struct process_profile *add_process(struct export *export, const struct process *process)
{
    struct profile *profile = profile_of(export);
    struct process_profile *part = allocate(1, sizeof *part);
    *part = (struct process_profile){process,
                                     .wanted = process_matches(process, export->selection.process)};
    array_push(&profile->processes, part);
    set_counting(profile, part, part->wanted && !export->selection.phase);
    return part;
}

void profile_on_event(void *context, const struct replay_event *event)
{
    struct export *export = context;
    const struct selection *selection = &export->selection;
    if (event->kind == EVENT_TIME || event->kind == EVENT_RSS)
        return;
    struct profile *profile = profile_of(export);
    struct process_profile *part = *event->state =
        *event->state ?: add_process(export, event->process);
    if (event->kind == EVENT_PEAK && export->moment == MOMENT_UNFILTERED_PEAK)
        ARRAY_EACH (each, &profile->processes)
            if ((*each)->counting)
                keep_moment(*each);
    if (!part->wanted)
        return;
    profile->now[AXIS_TIME] = event->time_ns;
    if (event->kind <= EVENT_GAVE_UP && selection_has_owner(selection, event->origin.owner))
        count_bytes(profile, part, event);
    if (event->kind == EVENT_CHECKPOINT && export->checkpoint && part->counting &&
        checkpoint_matches(event->checkpoint, export->checkpoint))
        keep_moment(part);
    if (event->kind != EVENT_PHASE_BEGAN && event->kind != EVENT_PHASE_ENDED &&
        event->kind != EVENT_ENDED)
        return;
    bool counting = event->kind != EVENT_ENDED && selection_is_open(selection, event->process);
    /* It takes a pass over the samples, which a phase that repeats often makes dear. */
    if (part->counting && !counting && export->moment == MOMENT_END)
        keep_moment(part);
    set_counting(profile, part, counting);
}

struct profile *profile_finish(struct export *export)
{
    struct profile *profile = profile_of(export);
    ARRAY_EACH (part, &profile->processes) {
        settle_process(profile, *part);
        ARRAY_EACH (sample, &(*part)->samples) {
            settle_sample(profile, sample);
            sample->at_peak = (*part)->counted_at_peak ? sample->at_peak : (struct amount){0};
        }
    }
    return profile;
}

void profile_free(struct profile **profile)
{
    ARRAY_EACH (part, &(*profile)->processes) {
        array_free(&(*part)->samples);
        map_free(&(*part)->index);
        free(*part);
    }
    array_free(&(*profile)->processes);
    for (enum axis axis = 0; axis < AXES; axis++)
        array_free(&(*profile)->timelines[axis].intervals);
    free(*profile);
}

uint64_t sample_value(const struct export *export, const struct sample *sample, enum metric metric)
{
    struct amount in_use = export->moment == MOMENT_PEAK ? sample->at_peak : sample->at_moment;
    const uint64_t values[METRICS] = {sample->allocated.blocks, sample->allocated.bytes,
                                      in_use.blocks, in_use.bytes};
    return values[metric];
}
