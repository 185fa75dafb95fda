#include "gate/judgement.h"

#include <assert.h>

#include "base/text.h"
#include "gate/rule_check.h"
#include "model/python_arenas.h"

const char *const verdict_names[] = {"pass", "no verdict", "fail"};

void judgement_warn(struct judgement *judgement, const char *format, ...)
{
    enum {
        WARNINGS_MAX = 50
    };
    va_list arguments;
    va_start(arguments, format);
    const char *warning = names_vformat(&judgement->texts, format, arguments);
    va_end(arguments);
    size_t count = judgement->warnings.count;
    if (count <= WARNINGS_MAX && !is_among(warning, judgement->warnings.items, count))
        array_push(&judgement->warnings,
                   count < WARNINGS_MAX ? warning : "there are more warnings than these");
}

static bool wants_more(const struct rule *rule)
{
    return rule->kind == RULE_AT_LEAST || rule->kind == RULE_OCCURS || rule->kind == RULE_PRESENT;
}

enum verdict compare_with_limit(const struct rule *rule, int64_t value)
{
    int64_t limit = rule->kind == RULE_PRESENT ? 1 : (int64_t)MIN(rule->limit, INT64_MAX);
    return (wants_more(rule) ? value >= limit : value <= limit) ? VERDICT_HOLDS : VERDICT_BROKEN;
}

static bool needs_every_block(const struct rule *rule)
{
    return rule->kind != RULE_OCCURS && (!rule->figure || is_heap_figure(rule->figure->name));
}

static bool needs_last_reading(const struct rule *rule)
{
    return rule->figure && !rule->phase && !rule->checkpoint &&
           (strstr(rule->figure->name, "rss") || !strncmp(rule->figure->name, "cpu", 3));
}

static const char *why_unknown(const struct rule_check *check)
{
    const struct checkpoint *checkpoint = process_leak_checkpoint(check->process);
    if (check->rule->figure->is_reading)
        return "this figure is unknown: its readings are missing, as the last readings are after a "
               "kill";
    if (!rule_counts_leaks(check->rule))
        return "the trace lacks this figure: an older heapsake recorded it, or the kernel would "
               "not tell";
    if (!checkpoint)
        return "its process has no scan at exit: record it with --scan";
    if (checkpoint->error == SCAN_DROPPED)
        return "--max-size dropped the scan at exit";
    return checkpoint->error ? "the checkpoint failed"
                             : "the phase began after the program's check for leaks";
}

/* Whether the figure that merged occurrences have decides the rule for each of them. */
static bool holds_for_merged(const struct rule *rule)
{
    return rule->kind == RULE_AT_MOST && rule->figure && !rule->warmup &&
           figure_is_merged(rule->figure) && rule->figure->merging == MERGE_MOST;
}

bool check_observe(const struct rule_check *check, struct observation observation)
{
    struct finding *finding = check->finding;
    observation.process = check->process;
    /* A lost free would raise any figure, and a lost pointer could make any block a leak. */
    if (check->process->end.fate == FATE_DAMAGED)
        observation.doubt = "its process has events that are damaged or missing";
    if (check->process->facts.flags & IMAGE_BYPASSED)
        observation.doubt = "its process has a malloc of its own, which is not traced";
    if (check->process->vanished_bytes && needs_every_block(check->rule))
        observation.doubt = "its process freed blocks in a way that is not traced";
    if (check->process->exited_unseen && needs_last_reading(check->rule) && !observation.verdict)
        observation.doubt =
            "its process ended by a bare system call, so its last readings are missing";
    if (check->process->sample_bytes && needs_every_block(check->rule))
        observation.doubt = "its figures are estimates: record it without --sample";
    const void *subject = observation.phase ?: (const void *)observation.checkpoint;
    const struct figure *figure = check->rule->figure;
    /* A peak or a time that was too high at an earlier reading has stayed so. */
    bool is_proven = figure && figure->is_reading && check->rule->kind == RULE_AT_MOST &&
                     observation.verdict == VERDICT_BROKEN;
    observation.is_unknown =
        figure && !is_proven && !figure_is_known(figure, check->process, subject);
    if (observation.is_unknown)
        observation.doubt = why_unknown(check);
    if (observation.phase && observation.phase->merged.count && !holds_for_merged(check->rule))
        observation.doubt = judgement_text(
            check->judgement, "--max-size merged %s of %s, and so lacks each one's figure",
            human_many(observation.phase->merged.count, "occurrence").text,
            observation.phase->path);
    observation.doubt = observation.doubt ?: evidence_began_late(check, observation.verdict);
    if (observation.doubt)
        observation.verdict = VERDICT_NONE;

    int worse = COMPARE(observation.verdict, finding->worst.verdict)
                    ?: COMPARE(observation.value, finding->worst.value) *
                           (wants_more(check->rule) ? -1 : 1);
    if (finding->observations++ && worse <= 0)
        return false;
    finding->worst = observation;
    return true;
}

static void check_rule(struct judgement *judgement, const struct rule *rule, const char *process)
{
    enum {
        BLAMED_RULES_MAX = 500 /* each may take a pass over the live blocks */
    };
    struct finding *finding = array_add(&judgement->findings);
    finding->rule = rule;
    finding->is_past_blame = rule->figure && judgement->broken_count >= BLAMED_RULES_MAX;
    ARRAY_EACH (each, &judgement->run->processes)
        if (rule_covers(rule, process, *each))
            (rule->checkpoint ? check_scans : check_bounds)(
                &(struct rule_check){judgement, rule, finding, *each,
                                     &judgement->subjects[each - judgement->run->processes.items]});
    if (judgement->run->dropped.max_bytes && !finding->unscanned)
        finding->unscanned = evidence_dropped(judgement, rule, process);
    if (!finding->observations && !finding->unscanned &&
        case_was_left_out(judgement, rule->in_case)) {
        judgement->findings.count--;
        return;
    }

    struct observation *worst = &finding->worst;
    if (!finding->observations)
        worst->doubt = finding->unscanned ?: evidence_explain_absence(judgement, rule, process);
    else if (!worst->verdict && finding->unscanned)
        worst->doubt = finding->unscanned;
    finding->only_lacks_evidence = !worst->doubt && !worst->verdict && judgement->missing.count;
    if (finding->only_lacks_evidence)
        worst->doubt = judgement->missing.items[0];
    if (worst->doubt)
        worst->verdict = VERDICT_NONE;
    assert((worst->verdict == VERDICT_NONE) == (worst->doubt != NULL));
    /* A rule never passes for lack of evidence. */
    assert(worst->verdict != VERDICT_HOLDS ||
           (finding->observations && !finding->unscanned && !judgement->missing.count));
    raise_to(&judgement->verdict, worst->verdict);
    judgement->broken_count += worst->verdict == VERDICT_BROKEN;
}

struct question question_for(const struct policy *policy, size_t top)
{
    return (struct question){top, .extras = EXTRA_LOST_GRAPH,
                             .allows_killed_children = policy->allow_killed_children};
}

void judge(struct judgement *judgement, const struct run *run, const struct policy *policy,
           const char *process)
{
    *judgement = (struct judgement){
        run, policy, .subjects = allocate(run->processes.count, sizeof *judgement->subjects)};
    for (size_t i = 0; i < run->processes.count; i++)
        judgement->subjects[i] = subject_of(run->processes.items[i]);
    suppressions_gather(judgement, process);
    evidence_examine(judgement, process);
    cases_find(judgement, process);
    cases_demand_one(judgement);
    judgement->verdict = judgement->missing.count ? VERDICT_NONE : VERDICT_HOLDS;
    ARRAY_EACH (rule, &policy->rules)
        check_rule(judgement, rule, process);
    cases_list_new(judgement, process);
    for (size_t i = 0; i < run->processes.count; i++)
        subject_free(&judgement->subjects[i]);
    array_sort(&judgement->exempted, exempted_by_bytes);
    /* Last, so that they cannot crowd out the warnings about the rules. An image that only starts a
     * death test has nothing to say. */
    ARRAY_EACH (each, &run->processes)
        ARRAY_EACH (warning, &(*each)->warnings)
            if (process_matches(*each, process) &&
                !((*each)->meant_to_die && (*each)->end.ending == ENDING_EXEC))
                judgement_warn(judgement, "%s: %s", process_name(*each), *warning);
    ARRAY_EACH (each, &run->processes) {
        const char *arenas = describe_python_arenas(run, *each);
        if (arenas && process_matches(*each, process))
            judgement_warn(judgement, "%s", arenas);
    }
}

void judgement_free(struct judgement *judgement)
{
    ARRAY_EACH (finding, &judgement->findings) {
        array_free(&finding->sites);
        array_free(&finding->cycles);
        case_list_free(&finding->leaking_cases);
    }
    array_free(&judgement->findings);
    array_free(&judgement->suppressions);
    array_free(&judgement->missing);
    array_free(&judgement->warnings);
    case_list_free(&judgement->cases_not_run);
    case_list_free(&judgement->cases_without_budget);
    array_free(&judgement->exempted);
    map_free(&judgement->exempted_index);
    policy_free(&judgement->declared);
    free(judgement->subjects);
    map_free(&judgement->last_by_pid);
    names_free(&judgement->texts);
}
