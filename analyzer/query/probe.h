/* Finds the call sites behind one figure, such as the peak of the third `load` phase. Keeping sites
 * for every phase and owner would take too much memory. So a first replay finds the few figures
 * that break a rule, and probes observe a second. */
#pragma once

#include "model/figures.h"
#include "replay/replay.h"

struct probe {
    uint32_t pid; /* with the next, which process image */
    uint64_t start_stamp;
    struct range phases; /* the numbers of one occurrence and of those nested in it */
    uint32_t checkpoint; /* its number from 1, or 0 */
    const char *owner;   /* or null */
    enum counted counted;
    uint64_t value; /* as the first replay found it: the height of a peak, or a loop's number */

    filter terms;
    bool done;
    struct tallies sites; /* by stack */
};

typedef struct {
    ARRAY(struct probe) all;
    ARRAY(struct probe *) active; /* those that a block of the current batch can matter to */
} probe_list;

/* The numbers of a phase and of those nested in it. A null phase stands for the whole run. */
struct range phase_numbers(const struct process *process, const struct phase *phase);

/* The caller has set the fields up to `value`. */
void probes_add(probe_list *probes, struct probe probe);
void probes_on_event(void *probes, const struct replay_event *event);
void probes_free(probe_list *probes);

static inline bool probe_counts_allocations(const struct probe *probe)
{
    return probe->counted == COUNTS_ALLOCATED || probe->counted == COUNTS_EACH_ITERATION;
}

/* What a site adds to the probe's figure. */
static inline struct amount probe_amount(const struct probe *probe, const struct tally *site)
{
    return probe_counts_allocations(probe) ? site->allocated : site->live;
}
