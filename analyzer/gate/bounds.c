/* The rules about the figures of a run, its owners and its phases. */
#include <assert.h>

#include "gate/rule_check.h"
#include "model/stack_pattern.h"

bool rule_names_phase(const struct rule *rule, const struct phase *phase)
{
    if (!strchr(rule->phase, '*'))
        return strcmp(rule->phase, phase->path) == 0;
    AUTO_FREE char *whole = format_string("^%s$", rule->phase);
    return pattern_matches(whole, phase->path);
}

/* Whether a figure is final enough to break a rule. If the trace stops early, a figure that could
 * still have come back within its limit proves nothing. */
static bool is_settled(const struct rule *rule, const struct process *process,
                       const struct phase *phase)
{
    const struct figure *figure = rule->figure;
    if (process->complete || rule->kind == RULE_OCCURS || figure->counted == COUNTS_UNFREED)
        return process->complete;
    bool can_fall =
        figure->can_fall || figure->counted == COUNTS_RETAINED || figure->merging == MERGE_LAST;
    return (phase && !phase->unfinished) || (rule->kind != RULE_AT_LEAST && !can_fall);
}

static void observe(const struct rule_check *check, struct observation observation)
{
    observation.verdict = compare_with_limit(check->rule, observation.value);
    if (observation.verdict == VERDICT_BROKEN &&
        !is_settled(check->rule, check->process, observation.phase))
        observation.doubt = "the trace ends before this figure is final";
    check_observe(check, observation);
}

static int64_t measure(const struct rule_check *check, const void *subject)
{
    return (int64_t)MIN(figure_value(check->rule->figure, check->process, subject), INT64_MAX);
}

static int64_t measure_phase(const struct rule_check *check, const struct phase *phase,
                             const struct owner *owner)
{
    static const struct phase_owner idle;
    return !owner ? measure(check, phase)
                  : measure(check, array_find(&phase->owners, name, owner->name) ?: &idle);
}

/* The occurrences so far of one path. */
struct series {
    uint64_t count;
    int64_t last;
};

static void check_phases(const struct rule_check *check, const struct owner *owner)
{
    const struct rule *rule = check->rule;
    ARRAY(struct series) all = {0};
    struct map by_path = {0};
    ARRAY_EACH (phase, &check->process->phases) {
        if (!rule_names_phase(rule, phase))
            continue;
        struct series *series = array_keyed(&all, &by_path, (uintptr_t)phase->path);
        int64_t value = measure_phase(check, phase, owner);
        bool growth = rule->kind == RULE_GROWTH;
        int64_t from = growth ? series->last : 0;
        if (series->count >= growth && series->count - growth >= rule->warmup)
            observe(check,
                    (struct observation){value - from, .phase = phase,
                                         .occurrence = series->count + 1, .grown_from = from});
        *series = (struct series){series->count + 1, value};
    }
    array_free(&all);
    map_free(&by_path);
}

/* A phase that a forked child inherited while it was open is not counted again. */
static void count_occurrences(const struct rule_check *check)
{
    const struct process *process = check->process;
    int64_t count = 0;
    ARRAY_EACH (phase, &process->phases)
        count += rule_names_phase(check->rule, phase) &&
                 phase->start.stamp != process->facts.start_stamp;
    if (count)
        observe(check, (struct observation){.value = count});
}

void check_bounds(const struct rule_check *check)
{
    const struct rule *rule = check->rule;
    assert(!rule->checkpoint && (rule->kind == RULE_OCCURS ? !!rule->phase : !!rule->figure));
    const struct owner *owner = rule->owner ? process_owner(check->process, rule->owner) : NULL;
    if (rule->owner && !owner)
        return;
    if (rule->kind == RULE_OCCURS)
        count_occurrences(check);
    else if (rule->phase)
        check_phases(check, owner);
    else if (owner)
        observe(check, (struct observation){.value = measure(check, owner)});
    else
        observe(check, (struct observation){.value = measure(check, &check->process->totals)});
}
