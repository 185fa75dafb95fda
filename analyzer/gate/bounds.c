/* The rules about the figures of a run, its owners and its phases. */
#include "gate/trial.h"
#include "model/stack_filter.h"

const struct owner *owner_named(const struct process *process, const char *name)
{
    ARRAY_EACH (owner, &process->owners)
        if (strcmp(owner->name, name) == 0)
            return owner;
    return NULL;
}

bool rule_names_phase(const struct rule *rule, const struct phase *phase)
{
    if (!strchr(rule->phase, '*'))
        return strcmp(rule->phase, phase->path) == 0;
    AUTO_FREE char *whole = format_string("^%s$", rule->phase);
    return pattern_matches(whole, phase->path);
}

/* Where the trace stops early, a figure that could still have come back within its limit proves
 * nothing. */
static bool is_settled(const struct rule *rule, const struct process *process,
                       const struct phase *phase)
{
    const struct figure *figure = rule->figure;
    bool can_fall =
        figure->can_fall || figure->counted == COUNTS_RETAINED || figure->merging == MERGE_LAST;
    if (process->complete || figure->counted == COUNTS_UNFREED)
        return process->complete;
    return (phase && !phase->unfinished) || (rule->kind != RULE_AT_LEAST && !can_fall);
}

static void observe(const struct trial *trial, struct observation observation)
{
    observation.verdict = compare_with_limit(trial->rule, observation.value);
    if (observation.verdict == VERDICT_BROKEN &&
        !is_settled(trial->rule, trial->process, observation.phase))
        observation.doubt = "the trace ends before this figure is final";
    trial_observe(trial, observation);
}

static int64_t measure(const struct trial *trial, const void *subject)
{
    return (int64_t)MIN(figure_value(trial->rule->figure, trial->process, subject), INT64_MAX);
}

static int64_t measure_phase(const struct trial *trial, const struct phase *phase,
                             const struct owner *owner)
{
    static const struct phase_owner idle;
    return !owner ? measure(trial, phase)
                  : measure(trial, array_find(&phase->owners, name, owner->name) ?: &idle);
}

/* The occurrences so far of one path. */
struct series {
    uint64_t count;
    int64_t last;
};

static void try_phases(const struct trial *trial, const struct owner *owner)
{
    const struct rule *rule = trial->rule;
    ARRAY(struct series) all = {0};
    struct map by_path = {0};
    ARRAY_EACH (phase, &trial->process->phases) {
        if (!rule_names_phase(rule, phase))
            continue;
        struct series *series = array_keyed(&all, &by_path, (uintptr_t)phase->path);
        int64_t value = measure_phase(trial, phase, owner);
        bool growth = rule->kind == RULE_GROWTH;
        int64_t from = growth ? series->last : 0;
        if (series->count >= growth && series->count - growth >= rule->warmup)
            observe(trial,
                    (struct observation){value - from, .phase = phase,
                                         .occurrence = series->count + 1, .grown_from = from});
        *series = (struct series){series->count + 1, value};
    }
    array_free(&all);
    map_free(&by_path);
}

/* A forked child's copy of a phase that was open is not one more occurrence. */
static void count_occurrences(const struct trial *trial)
{
    const struct process *process = trial->process;
    int64_t count = 0;
    ARRAY_EACH (phase, &process->phases)
        count += rule_names_phase(trial->rule, phase) &&
                 phase->start.stamp != process->facts.start_stamp;
    enum verdict verdict = compare_with_limit(trial->rule, count);
    if (count)
        trial_observe(
            trial, (struct observation){count, verdict,
                                        .doubt = verdict == VERDICT_BROKEN && !process->complete
                                                     ? "the trace ends before this figure is final"
                                                     : NULL});
}

void try_bounds(const struct trial *trial)
{
    const struct rule *rule = trial->rule;
    const struct owner *owner = rule->owner ? owner_named(trial->process, rule->owner) : NULL;
    if (rule->owner && !owner)
        return;
    if (rule->kind == RULE_OCCURS)
        count_occurrences(trial);
    else if (rule->phase)
        try_phases(trial, owner);
    else
        observe(trial,
                (struct observation){.value = owner ? measure(trial, owner)
                                                    : measure(trial, &trial->process->totals)});
}
