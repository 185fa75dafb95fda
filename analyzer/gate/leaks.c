/* The rule against leaks, and its suppressions. As in LeakSanitizer, a suppression that covers a
 * direct leak also covers what is lost through it. One that is over its cap covers nothing. */
#include <assert.h>

#include "gate/rule_check.h"
#include "model/stack_pattern.h"

enum {
    PATTERNS = 4
};

static bool matches(struct stack_pattern patterns[PATTERNS], uint32_t stack)
{
    for (size_t i = 0; i < PATTERNS; i++)
        if (patterns[i].text && !stack_matches(&patterns[i], stack))
            return false;
    return true;
}

/* Marks the leak routes that a suppression matches, among those that are not yet covered. */
static void apply(const struct rule_check *check, struct suppression_use *use,
                  const leak_routes *routes, bool *covered)
{
    const struct suppression *suppression = use->suppression;
    const struct stacks *stacks = &check->judgement->run->stacks;
    struct stack_pattern patterns[PATTERNS] = {
        {stacks, .text = suppression->anywhere},
        {stacks, suppression->function, .fields = FIELD_FUNCTION},
        {stacks, suppression->file, .fields = FIELD_FILE},
        {stacks, suppression->module, .fields = FIELD_MODULE}};
    ARRAY(size_t) matched = {0};
    struct amount amount = {0};
    for (size_t i = 0; i < routes->count; i++) {
        const struct leak_route *route = &routes->items[i];
        if (!covered[i] &&
            (matches(patterns, route->head_stack) || matches(patterns, route->stack))) {
            array_push(&matched, i);
            amount_add(&amount, route->amount);
        }
    }
    ARRAY_EACH (index, &matched)
        covered[*index] = amount.bytes <= suppression->max_bytes;
    if (amount.blocks && amount.bytes >= use->matched.bytes)
        use->matched = amount;
    array_free(&matched);
    for (size_t i = 0; i < PATTERNS; i++)
        stack_pattern_free(&patterns[i]);
}

static int by_bytes(const void *first, const void *second)
{
    const struct site_share *a = first, *b = second;
    return COMPARE(b->amount.bytes, a->amount.bytes) ?: COMPARE(a->stack, b->stack);
}

/* Blames each lost structure on the site that allocated its head, the directly leaked block. */
static void blame(struct finding *finding, const struct leaks *leaks, const leak_routes *routes,
                  const bool *covered)
{
    struct map index = {0};
    for (size_t i = 0; i < routes->count; i++) {
        const struct leak_route *route = &routes->items[i];
        if (covered[i])
            continue;
        struct site_share *site = array_keyed(&finding->sites, &index, route->head_stack);
        site->stack = route->head_stack;
        amount_add(&site->amount, route->amount);
    }
    ARRAY_EACH (leak, &leaks->sites) {
        uint32_t found = map_get(&index, leak->stack);
        if (found && routes == &leaks->routes)
            finding->sites.items[found - 1].type = leak->type;
    }
    map_free(&index);
    array_sort(&finding->sites, by_bytes);
}

/* Names the shapes of cycle that are not wholly suppressed. The chains lead to every lost block, so
 * they are shown only if none is suppressed. */
static void blame_structures(struct finding *finding, const struct leaks *leaks,
                             const bool *covered)
{
    if (!memchr(covered, true, leaks->routes.count))
        finding->chains = &leaks->chains;
    AUTO_FREE bool *blamed = allocate(leaks->cycles.count + 1, sizeof *blamed);
    for (size_t i = 0; i < leaks->routes.count; i++)
        blamed[leaks->routes.items[i].cycle] |= !covered[i];
    for (size_t i = 0; i < leaks->cycles.count; i++)
        if (blamed[i + 1])
            array_push(&finding->cycles, leaks->cycles.items[i]);
}

/* Built-in suppressions, for leaks by design in common programs that a user cannot fix. */
static const struct suppression
    lost_at_abrupt_exit = {.module = "/dash$",
                           .max_bytes = UINT64_MAX,
                           .reason = "dash drops a trap's command just before it ends"},
    lost_after_fork = {.function = "^PyThread_allocate_lock$",
                       .max_bytes = UINT64_MAX,
                       .reason = "Python abandons its locks in a forked child"};

/* Returns the leaks that no suppression covers. `known` is a built-in suppression, or null. */
static struct amount suppress(const struct rule_check *check, const leak_routes *routes,
                              const struct suppression *known, bool *covered)
{
    struct suppression_use built_in = {.suppression = known};
    ARRAY_EACH (use, &check->judgement->suppressions)
        if (routes->count && process_matches(check->process, use->suppression->process))
            apply(check, use, routes, covered);
    if (known && routes->count)
        apply(check, &built_in, routes, covered);
    if (known && built_in.matched.blocks)
        judgement_warn(check->judgement, "%s that %s lost is not counted: %s",
                       human_bytes(built_in.matched.bytes).text, process_name(check->process),
                       known->reason);
    struct amount left = {0};
    for (size_t i = 0; i < routes->count; i++)
        if (!covered[i])
            amount_add(&left, routes->items[i].amount);
    return left;
}

static enum verdict verdict_on(const struct rule *rule, struct amount lost)
{
    return lost.blocks && !rule->limit
               ? VERDICT_BROKEN
               : compare_with_limit(rule, (int64_t)MIN(lost.bytes, INT64_MAX));
}

/* Why there may be more leaks than were found, or null. */
static const char *doubt_of_pass(const struct rule_check *check, const struct checkpoint *exit)
{
    if (check->process->hidden_leaks)
        return check->process->hidden_leaks;
    return exit->unsure_of_stacks
               ? "the checkpoint could not tell which part of a thread's stack is dead"
               : NULL;
}

void check_leaks(const struct rule_check *check, struct observation seen)
{
    const struct checkpoint *exit = seen.checkpoint;
    assert(exit->at_exit && !exit->error);
    const leak_routes *routes = &exit->lost.routes, *inherited = &exit->lost.inherited;
    AUTO_FREE bool *covered = allocate(routes->count + inherited->count, sizeof *covered);
    struct amount left =
        suppress(check, routes, exit->abrupt ? &lost_at_abrupt_exit : NULL, covered);
    seen.value = (int64_t)MIN(left.bytes, INT64_MAX);
    seen.verdict = verdict_on(check->rule, left);
    seen.doubt =
        seen.verdict == VERDICT_BROKEN ? doubt_of_loss(check, exit) : doubt_of_pass(check, exit);
    if (seen.verdict == VERDICT_BROKEN && check->process->no_stacks &&
        check->judgement->suppressions.count)
        seen.doubt = "suppressions need stacks: record it without --no-stacks";

    /* Inherited blocks count if the process outlives its parent, as a daemon does: nobody else can
     * be blamed for them. */
    bool blames = seen.verdict == VERDICT_BROKEN;
    if (!blames && inherited->count && outlives_parent(check->judgement, check->process)) {
        struct amount more = suppress(check, routes = inherited, &lost_after_fork,
                                      memset(covered, 0, inherited->count));
        amount_add(&left, more);
        blames = verdict_on(check->rule, left) == VERDICT_BROKEN;
        if (blames)
            seen.doubt =
                judgement_text(check->judgement,
                               "the process outlived its parent, and lost %s that it had inherited",
                               human_bytes(more.bytes).text);
    }
    check_observe(check, seen);
    if (check->finding->worst.checkpoint != exit)
        return;
    check->finding->sites.count = check->finding->cycles.count = 0;
    check->finding->chains = NULL;
    if (blames)
        blame(check->finding, &exit->lost, routes, covered);
    if (blames && routes != inherited)
        blame_structures(check->finding, &exit->lost, covered);
}
