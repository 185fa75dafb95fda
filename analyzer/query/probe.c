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
        probe.counted == COUNTS_UNFREED || probe.counted == COUNTS_ADDED_AT_PEAK)
        array_push(&probe.terms, {FILTER_OCCURRENCE, .range = probe.phases});
    array_push(&probes->all, probe);
}

static void count_block(void *context, const struct origin *origin, struct amount amount)
{
    struct probe *probe = context;
    if (!filter_takes_owner(&probe->terms, origin->owner) ||
        !filter_takes_origin(&(struct origin_matcher){.terms = &probe->terms}, origin))
        return;
    struct tally *site = tallies_at(&probe->sites, origin->stack);
    amount_add(probe_counts_allocations(probe) ? &site->allocated : &site->live, amount);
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
    if (probe->counted == COUNTS_UNFREED)
        return false;
    return probe->counted == COUNTS_LIVE_AT_START ||
           !range_has(probe->phases, process->current_phase) ||
           ((probe->counted == COUNTS_LIVE_AT_PEAK || probe->counted == COUNTS_ADDED_AT_PEAK) &&
            is_at_peak(probe, process));
}

/* With no loop, the whole phase stands for it. */
static bool is_in_loop(const struct probe *probe, const struct process *process)
{
    const struct loop *loop = &process_phase(process, probe->phases.low)->loop;
    return loop->number == probe->value && (loop->is_running || !loop->number);
}

static bool is_of(const struct probe *probe, const struct process *process)
{
    return probe->pid == process->facts.pid && probe->start_stamp == process->facts.start_stamp;
}

static void observe(struct probe *probe, const struct replay_event *event)
{
    probe->done = event->kind == EVENT_ENDED || is_due(probe, event->process);
    if (!probe_counts_allocations(probe) && probe->done)
        replay_each_block(event, count_block, probe);
    else if (probe_counts_allocations(probe) && event->kind == EVENT_ALLOCATED &&
             (probe->counted == COUNTS_ALLOCATED || is_in_loop(probe, event->process)))
        count_block(probe, &event->origin, event->amount);
}

/* Each batch of block events follows another event of its process. */
void probes_on_event(void *context, const struct replay_event *event)
{
    probe_list *probes = context;
    const struct process *process = event->process;
    if (!is_block_event(event)) {
        probes->active.count = 0;
        ARRAY_EACH (probe, &probes->all)
            if (!probe->done && is_of(probe, process) && process->phases.count >= probe->phases.low)
                array_push(&probes->active, probe);
    }
    if (event->kind != EVENT_FREED && event->kind != EVENT_GAVE_UP)
        ARRAY_EACH (probe, &probes->active)
            if (!(*probe)->done && is_of(*probe, process))
                observe(*probe, event);
}

void probes_free(probe_list *probes)
{
    ARRAY_EACH (probe, &probes->all) {
        filter_free(&probe->terms);
        tallies_free(&probe->sites);
    }
    array_free(&probes->all);
    array_free(&probes->active);
}
