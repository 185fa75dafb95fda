/* Observes the second replay: takes the samples that were planned, and follows how much room the
 * blocks need. */
#include "explain/study.h"

/* An event comes after its change has been counted. `undone` takes that back, for a moment that
 * came before the event. */
static void take(struct sample *sample, const struct replay_event *event, struct amount undone)
{
    const struct process *process = event->process;
    sample->live_bytes = process->totals.live_bytes - undone.bytes;
    sample->allocations = process->totals.allocations;
    ARRAY_EACH (site, &process->sites) {
        struct amount live = site->tally.live;
        if (site->stack == event->origin.stack && !event->origin.inherited)
            live = amount_less(live, undone);
        if (live.bytes)
            array_push(&sample->sites, {site->stack, MIN(live.blocks, UINT32_MAX), live.bytes});
    }
}

static void follow_need(struct study *study, uint64_t stamp, struct amount change)
{
    while (stamp >= study->interval_end && study->interval + 1 < study->needs.count) {
        study->interval++;
        raise_to(&study->needs.items[study->interval], room_needed_for(study->live));
        study->interval_end += study->interval_stamps;
    }
    amount_add(&study->live, change);
    raise_to(&study->needs.items[study->interval], room_needed_for(study->live));
}

/* Null for a process that is not wanted, or that began after the first replay. */
static struct study *study_of(struct studies *studies, const struct replay_event *event)
{
    if (*event->state)
        return *event->state;
    uint32_t number = map_get(&studies->index, study_key(event->process));
    struct study *study = number ? &studies->list.items[number - 1] : NULL;
    if (!study || study->process)
        return NULL;
    study->process = event->process;
    study->interval_end = study->start_stamp + study->interval_stamps;
    return *event->state = study;
}

void samples_on_event(void *studies, const struct replay_event *event)
{
    struct study *study = study_of(studies, event);
    if (!study)
        return;
    struct amount change = is_block_event(event) ? event_change(event) : (struct amount){0};
    follow_need(study, event->stamp, change);
    while (study->samples_taken < study->samples.count &&
           (event->stamp >= study->samples.items[study->samples_taken].stamp ||
            event->kind == EVENT_ENDED))
        take(&study->samples.items[study->samples_taken++], event, change);
    if (study->spike.peak_bytes && !study->at_spike.live_bytes &&
        event->stamp >= study->spike.top &&
        event->process->totals.live_bytes >= study->spike.peak_bytes)
        take(&study->at_spike, event, (struct amount){0});
}
