#include "query/probe.h"

struct range phase_numbers(const struct process *process, const struct phase *phase)
{
    if (!phase)
        return (struct range){0, UINT64_MAX};
    const struct phase *first = process->phases.items, *last = phase;
    while (last < array_last(&process->phases) && last[1].depth > phase->depth)
        last++;
    return (struct range){phase - first + 1, last - first + 1};
}

void probes_add(probe_list *probes, struct probe probe)
{
    filter_set(&probe.terms, FILTER_OWNER, probe.owner);
    if (probe.counted == COUNTS_ALLOCATED || probe.counted == COUNTS_RETAINED ||
        probe.counted == COUNTS_UNFREED)
        array_push(&probe.terms, {FILTER_OCCURRENCE, .range = probe.phases});
    array_push(probes, probe);
}

static void count_block(void *context, const struct origin *origin, struct amount amount)
{
    struct probe *probe = context;
    if (!filter_takes_owner(&probe->terms, origin->owner) ||
        !filter_takes_origin(&(struct origin_matcher){.terms = &probe->terms}, origin))
        return;
    struct tally *site = tallies_at(&probe->sites, origin->stack);
    amount_add(probe->counted == COUNTS_ALLOCATED ? &site->allocated : &site->live, amount);
}

/* The first replay found how high the peak is, so it is the first moment with that many bytes. */
static bool is_at_peak(const struct probe *probe, const struct process *process)
{
    const struct owner *owner = probe->owner ? process_owner(process, probe->owner) : NULL;
    return probe->value == (owner          ? owner->live_bytes
                            : probe->owner ? 0
                                           : process->totals.live_bytes);
}

/* Whether the moment has come that the figure is about. */
static bool is_due(const struct probe *probe, const struct process *process)
{
    if (probe->checkpoint)
        return process->checkpoints.count == probe->checkpoint;
    if (process->phases.count < probe->phases.low || probe->counted == COUNTS_UNFREED)
        return false;
    return probe->counted == COUNTS_LIVE_AT_START ||
           !range_has(probe->phases, process->current_phase) ||
           (probe->counted == COUNTS_LIVE_AT_PEAK && is_at_peak(probe, process));
}

void probes_on_event(void *probes, const struct replay_event *event)
{
    const struct image_facts *facts = &event->process->facts;
    if (event->kind == EVENT_FREED || event->kind == EVENT_GAVE_UP)
        return;
    ARRAY_EACH (probe, (probe_list *)probes) {
        if (probe->done || probe->pid != facts->pid || probe->start_stamp != facts->start_stamp)
            continue;
        probe->done = event->kind == EVENT_ENDED || is_due(probe, event->process);
        if (probe->counted == COUNTS_ALLOCATED && event->kind == EVENT_ALLOCATED)
            count_block(probe, &event->origin, event->amount);
        else if (probe->counted != COUNTS_ALLOCATED && probe->done)
            replay_each_block(event, count_block, probe);
    }
}

void probes_free(probe_list *probes)
{
    ARRAY_EACH (probe, probes) {
        filter_free(&probe->terms);
        tallies_free(&probe->sites);
    }
    array_free(probes);
}
