/* The rules about the figures of a run, its owners and its phases. */
#include <assert.h>

#include "format/hash.h"
#include "gate/rule_check.h"
#include "model/shares.h"
#include "model/stack_pattern.h"

/* A case's name is the framework's, in which a star is just a star. */
static bool has_pattern(const struct rule *rule)
{
    return !rule->in_case && strchr(rule->phase, '*');
}

bool rule_names_phase(const struct rule *rule, const struct phase *phase)
{
    if (!has_pattern(rule))
        return strcmp(rule->phase, phase->path) == 0;
    AUTO_FREE char *whole = format_string("^%s$", rule->phase);
    return pattern_matches(whole, phase->path);
}

struct subject subject_of(const struct process *process)
{
    size_t count = process->phases.count;
    struct subject subject = {.next_with_path = allocate(count + 1, sizeof *subject.next_with_path),
                              allocate(count, sizeof *subject.is_named)};
    for (uint32_t number = count; number; number--) {
        uint32_t *first =
            map_slot(&subject.first_by_path, hash_text(0, process_phase(process, number)->path));
        subject.next_with_path[number] = *first;
        *first = number;
    }
    return subject;
}

void subject_free(struct subject *subject)
{
    map_free(&subject->first_by_path);
    free(subject->next_with_path);
    free(subject->is_named);
    losses_free(&subject->losses);
}

/* The next phase that the rule names, or null. With no `phase` it is the first. */
static const struct phase *next_phase(const struct rule_check *check, const struct phase *phase)
{
    const struct process *process = check->process;
    struct subject *subject = check->subject;
    uint32_t number = phase ? phase_number(process, phase) : 0;
    do {
        if (has_pattern(check->rule))
            number = number < process->phases.count ? number + 1 : 0;
        else
            number = number ? subject->next_with_path[number]
                            : map_get(&subject->first_by_path, hash_text(0, check->rule->phase));
    } while (number && !rule_names_phase(check->rule, process_phase(process, number)));
    if (number)
        subject->is_named[number - 1] = true;
    return process_phase(process, number);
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

static bool counts_known_leaks(const struct rule_check *check, const struct phase *phase)
{
    return rule_counts_leaks(check->rule) && phase && phase->knows_leaks;
}

static void observe(const struct rule_check *check, struct observation observation)
{
    observation.verdict = compare_with_limit(check->rule, observation.value);
    if (observation.verdict == VERDICT_BROKEN &&
        !is_settled(check->rule, check->process, observation.phase)) {
        /* A child that may die owes no final figure. */
        if (check->process->death_is_excused)
            return;
        observation.doubt = "the trace ends before this figure is final";
    }
    if (counts_known_leaks(check, observation.phase))
        observation.doubt = observation.doubt ?: doubt_of_leaks(check, observation.verdict);
    if (check_observe(check, observation) && counts_known_leaks(check, observation.phase))
        leaks_blame_phase(check);
}

static int64_t measure(const struct rule_check *check, const void *subject)
{
    return (int64_t)MIN(figure_value(check->rule->figure, check->process, subject), INT64_MAX);
}

static int64_t measure_phase(const struct rule_check *check, struct share_reader *shares,
                             const struct phase *phase, const struct owner *owner)
{
    if (counts_known_leaks(check, phase))
        return (int64_t)MIN(leaks_of_phase(check, phase), INT64_MAX);
    return !owner ? measure(check, phase) : measure(check, shares_owner(shares, phase, owner));
}

/* The occurrences so far of one path. */
struct series {
    uint64_t count;
    int64_t last;
};

/* Only a benchmark has iterations. As for --no-leaks, a child may end with no scan. */
static bool owes_figure(const struct rule_check *check, const struct phase *phase)
{
    const struct process *process = check->process;
    if (check->rule->in_case && phase_is_skipped(process, phase))
        return false;
    if (phase->merged.count)
        return true;
    if (check->rule->figure->counted == COUNTS_EACH_ITERATION)
        return figure_is_known(check->rule->figure, process, phase);
    return !rule_counts_leaks(check->rule) || process->is_commands_own || !process->scanning ||
           process_leak_checkpoint(process);
}

static void check_phases(const struct rule_check *check, const struct owner *owner)
{
    const struct rule *rule = check->rule;
    ARRAY(struct series) all = {0};
    struct map by_path = {0};
    CLEANUP(share_reader_free) struct share_reader shares = share_reader_of(check->process);
    for (const struct phase *phase = NULL; (phase = next_phase(check, phase));) {
        if (!owes_figure(check, phase))
            continue;
        struct series *series = array_keyed(&all, &by_path, (uintptr_t)phase->path);
        int64_t value = measure_phase(check, &shares, phase, owner);
        bool growth = rule->kind == RULE_GROWTH;
        int64_t from = growth ? series->last : 0;
        uint64_t last = series->count + phase_occurrences(phase) - 1;
        if (last >= growth && last - growth >= rule->warmup)
            observe(check,
                    (struct observation){value - from, .phase = phase,
                                         .occurrence = series->count + 1, .grown_from = from});
        *series = (struct series){last + 1, value};
    }
    array_free(&all);
    map_free(&by_path);
}

/* A phase that a forked child inherited while it was open is not counted again. */
static void count_occurrences(const struct rule_check *check)
{
    const struct process *process = check->process;
    int64_t count = 0;
    for (const struct phase *phase = NULL; (phase = next_phase(check, phase));)
        count +=
            (int64_t)phase_occurrences(phase) - (phase->start.stamp == process->facts.start_stamp);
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
