/* The rules about leaks: those of a whole process, and those of a phase. */
#include <assert.h>

#include "gate/rule_check.h"

/* Built-in suppressions, for leaks by design in common programs that a user cannot fix. */
static const struct suppression
    lost_at_abrupt_exit = {.module = "/dash$",
                           .max_bytes = UINT64_MAX,
                           .reason = "dash drops a trap's command just before it ends"},
    lost_after_fork = {.function = "^PyThread_allocate_lock$",
                       .max_bytes = UINT64_MAX,
                       .reason = "Python abandons its locks in a forked child"};

static struct amount total_of(const struct lost_set *set, const struct amount *left)
{
    struct amount total = {0};
    for (size_t i = 0; i < set->routes.count; i++)
        amount_add(&total, left[i]);
    return total;
}

static void list_exempted(struct judgement *judgement, const struct leaks *leaks)
{
    ARRAY_EACH (exempted, &leaks->exempted) {
        struct exempted *most = array_keyed(&judgement->exempted, &judgement->exempted_index,
                                            map_pair(exempted->how, exempted->stack));
        if (exempted->amount.bytes >= most->amount.bytes)
            *most = *exempted;
    }
}

/* Many rules ask for them, so they are worked out once. */
static const struct losses *losses_at(const struct rule_check *check,
                                      const struct checkpoint *checkpoint)
{
    const struct process *process = check->process;
    struct losses *losses = &check->subject->losses;
    if (losses->checkpoint == checkpoint)
        return losses;
    losses_free(losses);
    const struct lost_set *set = &checkpoint->lost.own;
    *losses = (struct losses){
        checkpoint, suppress(check, set, checkpoint->abrupt ? &lost_at_abrupt_exit : NULL),
        allocate(process->phases.count + 1, sizeof *losses->bytes_by_phase)};
    list_exempted(check->judgement, &checkpoint->lost);
    if (process->leak_checks_are_off) {
        judgement_warn(
            check->judgement,
            "%s turns leak checks off, by __lsan_is_turned_off, so its leaks are not counted: %s",
            process_name(process), human_bytes(total_of(set, losses->left).bytes).text);
        memset(losses->left, 0, set->routes.count * sizeof *losses->left);
    }
    for (size_t i = 0; i < set->routes.count; i++)
        losses->bytes_by_phase[set->routes.items[i].phase] += losses->left[i].bytes;
    process_sum_nested(process, losses->bytes_by_phase);
    return losses;
}

void losses_free(struct losses *losses)
{
    free(losses->left);
    free(losses->bytes_by_phase);
}

static int by_bytes(const void *first, const void *second)
{
    const struct site_share *a = first, *b = second;
    return COMPARE(b->amount.bytes, a->amount.bytes) ?: COMPARE(a->stack, b->stack) ?: strcmp(a->in_case ?: "", b->in_case ?: "");
}

/* Blames each lost structure on the site that allocated its head, the directly leaked block. */
static void blame(const struct rule_check *check, const struct lost_set *set,
                  const struct amount *left)
{
    struct finding *finding = check->finding;
    const struct leaks *leaks = &check->subject->losses.checkpoint->lost;
    struct range phases = phase_numbers(check->process, finding->worst.phase);
    struct map index = {0}, leak_by_stack = {0};
    ARRAY_EACH (leak, &leaks->sites)
        *map_slot(&leak_by_stack, leak->stack) = leak - leaks->sites.items + 1;
    ARRAY_EACH (route, &set->routes) {
        struct amount amount = left[route - set->routes.items];
        if (!amount.blocks || !range_has(phases, route->phase))
            continue;
        const char *in_case = process_case_of(check->process, route->phase);
        struct site_share *site = array_keyed(&finding->sites, &index,
                                              hash_number((uintptr_t)in_case) + route->head_stack);
        uint32_t leak = set == &leaks->own ? map_get(&leak_by_stack, route->head_stack) : 0;
        *site =
            (struct site_share){route->head_stack, site->amount,
                                .type = leak ? leaks->sites.items[leak - 1].type : NULL, in_case};
        amount_add(&site->amount, amount);
    }
    map_free(&index);
    map_free(&leak_by_stack);
    array_sort(&finding->sites, by_bytes);
}

/* Names the shapes of cycle that are not wholly suppressed. The chains lead to every lost block, so
 * they are shown only if none is suppressed. */
static void blame_structures(struct finding *finding, const struct leaks *leaks,
                             const struct amount *left)
{
    if (total_of(&leaks->own, left).blocks == leaks_total(leaks).blocks)
        finding->chains = &leaks->chains;
    AUTO_FREE bool *blamed = allocate(leaks->cycles.count + 1, sizeof *blamed);
    for (size_t i = 0; i < leaks->own.routes.count; i++)
        blamed[leaks->own.routes.items[i].cycle] |= left[i].blocks > 0;
    for (size_t i = 0; i < leaks->cycles.count; i++)
        if (blamed[i + 1])
            array_push(&finding->cycles, leaks->cycles.items[i]);
}

static enum verdict verdict_on(const struct rule *rule, struct amount lost)
{
    return lost.blocks && !rule->limit
               ? VERDICT_BROKEN
               : compare_with_limit(rule, (int64_t)MIN(lost.bytes, INT64_MAX));
}

/* Why there may be more leaks than were found, or null. */
static const char *doubt_of_pass(const struct rule_check *check,
                                 const struct checkpoint *checkpoint)
{
    if (check->process->leak_checks_are_off)
        return NULL;
    if (check->process->hidden_leaks)
        return check->process->hidden_leaks;
    return checkpoint->unsure_of_stacks
               ? "the checkpoint could not tell which part of a thread's stack is dead"
               : NULL;
}

const char *doubt_of_leaks(const struct rule_check *check, enum verdict verdict)
{
    const struct checkpoint *checkpoint = check->subject->losses.checkpoint;
    if ((verdict == VERDICT_BROKEN) == (check->rule->kind == RULE_AT_LEAST))
        return doubt_of_pass(check, checkpoint);
    return check->process->no_stacks && check->judgement->suppressions.count
               ? "suppressions need stacks: record it without --no-stacks"
               : doubt_of_loss(check, checkpoint);
}

void check_leaks(const struct rule_check *check, struct observation seen)
{
    const struct checkpoint *checkpoint = seen.checkpoint;
    assert(checkpoint->judges_leaks && !checkpoint->error);
    const struct leaks *leaks = &checkpoint->lost;
    const struct amount *left = losses_at(check, checkpoint)->left;
    struct amount total = total_of(&leaks->own, left);
    seen.value = (int64_t)MIN(total.bytes, INT64_MAX);
    seen.verdict = verdict_on(check->rule, total);
    seen.doubt = doubt_of_leaks(check, seen.verdict);

    /* Inherited blocks count if the process outlives its parent, as a daemon does: nobody else can
     * be blamed for them. */
    AUTO_FREE struct amount *inherited = NULL;
    if (seen.verdict != VERDICT_BROKEN && leaks->inherited.routes.count &&
        !check->process->leak_checks_are_off && outlives_parent(check->judgement, check->process)) {
        inherited = suppress(check, &leaks->inherited, &lost_after_fork);
        struct amount more = total_of(&leaks->inherited, inherited);
        amount_add(&total, more);
        if (verdict_on(check->rule, total) == VERDICT_BROKEN)
            seen.doubt =
                judgement_text(check->judgement,
                               "the process outlived its parent, and lost %s that it had inherited",
                               human_bytes(more.bytes).text);
    }
    bool is_broken = verdict_on(check->rule, total) == VERDICT_BROKEN;
    if (is_broken && !inherited)
        cases_note_leaks(check, &leaks->own, left);
    if (!check_observe(check, seen))
        return;
    check->finding->sites.count = check->finding->cycles.count = 0;
    check->finding->chains = NULL;
    if (is_broken)
        blame(check, inherited ? &leaks->inherited : &leaks->own, inherited ?: left);
    if (is_broken && !inherited)
        blame_structures(check->finding, leaks, left);
}

uint64_t leaks_of_phase(const struct rule_check *check, const struct phase *phase)
{
    const struct process *process = check->process;
    return losses_at(check, process_leak_checkpoint(process))
        ->bytes_by_phase[phase_number(process, phase)];
}

void leaks_blame_phase(const struct rule_check *check)
{
    const struct losses *losses = &check->subject->losses;
    check->finding->sites.count = 0;
    if (check->finding->worst.verdict == VERDICT_BROKEN && !check->finding->is_past_blame)
        blame(check, &losses->checkpoint->lost.own, losses->left);
}
