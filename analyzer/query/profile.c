#include "query/profile.h"

struct profile *profile_new(const struct run *run, const filter *terms, enum profile_moment moment,
                            const char *checkpoint)
{
    struct profile *profile = allocate(1, sizeof *profile);
    *profile = (struct profile){run, terms, moment, .checkpoint = checkpoint};
    for (enum axis axis = 0; axis < AXES; axis++)
        timeline_start(&profile->timelines[axis], 0, 0);
    return profile;
}

static void change_total(struct profile *profile, uint64_t bytes)
{
    for (enum axis axis = 0; axis < AXES; axis++) {
        struct timeline *timeline = &profile->timelines[axis];
        timeline_advance(timeline, profile->now[axis], profile->live_bytes, 0);
        raise_to(&array_last(&timeline->intervals)->peak_bytes, profile->live_bytes + bytes);
    }
    if (peak_update(&profile->peak, profile->live_bytes += bytes))
        memcpy(profile->peak_at, profile->now, sizeof profile->now);
}

static bool is_counting(const struct process_profile *part)
{
    return part->presence.live.blocks;
}

static void set_counting(struct profile *profile, struct process_profile *part, bool counting)
{
    if (is_counting(part) == counting)
        return;
    tally_change(&part->presence, (struct amount){.blocks = counting ? 1 : -1},
                 profile->peak.count);
    profile->last_live_bytes = profile->live_bytes;
    memcpy(profile->last_at, profile->now, sizeof profile->now);
    change_total(profile, counting ? part->live_bytes : -part->live_bytes);
}

/* As with a tally's peak, the chosen moment does not visit every entry: a phase may end often. */
static void catch_up_in_use(const struct process_profile *part, struct profile_entry *entry)
{
    if (entry->moments < part->moments) {
        entry->in_use = entry->tally.live;
        entry->moments = part->moments;
    }
}

static void count_block(struct profile *profile, struct process_profile *part,
                        const struct replay_event *event)
{
    struct amount change = event_change(event);
    struct profile_entry *entry =
        array_keyed(&part->entries, &part->index, origin_key(&event->origin));
    entry->origin = event->origin;
    catch_up_in_use(part, entry);
    tally_change(&entry->tally, change, profile->peak.count);
    part->live_bytes += change.bytes;
    if (!is_counting(part))
        return;
    if (event->kind == EVENT_ALLOCATED)
        amount_add(&entry->tally.allocated, change);
    profile->now[AXIS_TURNOVER] += event->amount.bytes;
    change_total(profile, change.bytes);
}

static struct process_profile *add_process(struct profile *profile, const struct process *process)
{
    struct process_profile *part = allocate(1, sizeof *part);
    *part =
        (struct process_profile){process, .wanted = filter_takes_process(profile->terms, process)};
    array_push(&profile->processes, part);
    set_counting(profile, part,
                 part->wanted && filter_takes_moment(profile->terms, profile->run, NULL));
    return part;
}

void profile_observe(struct profile *profile, const struct replay_event *event)
{
    if (event->kind == EVENT_TIME || event->kind == EVENT_RSS)
        return;
    struct process_profile *part = *event->state =
        *event->state ?: add_process(profile, event->process);
    if (event->kind == EVENT_PEAK && profile->moment == MOMENT_UNFILTERED_PEAK)
        ARRAY_EACH (each, &profile->processes)
            if (is_counting(*each))
                (*each)->moments++;
    if (!part->wanted)
        return;
    profile->now[AXIS_TIME] = event->time_ns;
    if (is_block_event(event)) {
        if (filter_takes_owner(profile->terms, event->origin.owner))
            count_block(profile, part, event);
    } else if (event->kind == EVENT_CHECKPOINT) {
        if (profile->checkpoint && is_counting(part) &&
            checkpoint_matches(event->checkpoint, profile->checkpoint))
            part->moments++;
    } else if (event->phase || event->kind == EVENT_ENDED) {
        bool counting =
            event->kind != EVENT_ENDED &&
            filter_takes_moment(profile->terms, profile->run, process_current_path(event->process));
        if (is_counting(part) && !counting && profile->moment == MOMENT_END)
            part->moments++;
        set_counting(profile, part, counting);
    }
}

void profile_finish(struct profile *profile)
{
    uint64_t bytes_at_peak = 0;
    ARRAY_EACH (part, &profile->processes) {
        tally_catch_up(&(*part)->presence, profile->peak.count);
        ARRAY_EACH (entry, &(*part)->entries) {
            catch_up_in_use(*part, entry);
            tally_catch_up(&entry->tally, profile->peak.count);
            if (!(*part)->presence.at_peak.blocks)
                entry->tally.at_peak = (struct amount){0};
            if (profile->moment == MOMENT_PEAK)
                entry->in_use = entry->tally.at_peak;
            bytes_at_peak += entry->tally.at_peak.bytes;
        }
    }
    assert(bytes_at_peak == profile->peak.bytes);
    (void)bytes_at_peak;
}

static void add_dropped(struct process_profile *part, bool has_earlier_peak)
{
    CLEANUP(tallies_free) struct tallies seen = {0};
    for (size_t i = 0; i < part->entries.count; i++) {
        struct profile_entry *entry = &part->entries.items[i];
        tally_add(tallies_at(&seen, entry->origin.stack), &entry->tally);
        entry->in_use = has_earlier_peak ? (struct amount){0} : entry->in_use;
    }
    ARRAY_EACH (site, &part->process->sites) {
        struct profile_entry entry = {
            {site->stack, .owner = UNKNOWN_NAME, .phase = UNKNOWN_NAME},
            {.allocated =
                 amount_less(site->tally.allocated, tallies_at(&seen, site->stack)->allocated)},
            .in_use = has_earlier_peak ? site->tally.at_peak : (struct amount){0}};
        if (entry.tally.allocated.blocks || entry.in_use.blocks)
            array_push(&part->entries, entry);
    }
}

bool profile_add_dropped(struct profile *profile, const struct run *run)
{
    size_t wanted = 0;
    uint64_t peak = 0;
    ARRAY_EACH (part, &profile->processes) {
        wanted += (*part)->wanted;
        raise_to(&peak, (*part)->wanted ? (*part)->process->totals.peak_bytes : 0);
    }
    raise_to(&peak, wanted == profile->processes.count ? run->combined_peak_bytes : 0);
    bool lacks_peak =
        (profile->moment == MOMENT_PEAK || profile->moment == MOMENT_UNFILTERED_PEAK) &&
        profile->peak.bytes < peak;
    ARRAY_EACH (part, &profile->processes)
        if ((*part)->wanted)
            add_dropped(*part, lacks_peak && wanted == 1);
    return !lacks_peak || wanted == 1;
}

void profile_free(struct profile **profile)
{
    ARRAY_EACH (part, &(*profile)->processes) {
        array_free(&(*part)->entries);
        map_free(&(*part)->index);
        free(*part);
    }
    array_free(&(*profile)->processes);
    for (enum axis axis = 0; axis < AXES; axis++)
        array_free(&(*profile)->timelines[axis].intervals);
    free(*profile);
}
