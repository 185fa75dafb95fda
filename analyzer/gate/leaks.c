/* The rule against leaks, and its suppressions. As in LeakSanitizer, a suppression that covers a
 * direct leak also covers what is lost through it. One that is over its cap covers nothing. */
#include "gate/trial.h"
#include "model/stack_filter.h"

enum {
    PATTERNS = 4
};

struct matcher {
    struct stack_filter filters[PATTERNS];
};

static bool matches(struct matcher *matcher, uint32_t stack)
{
    for (struct stack_filter *filter = matcher->filters; filter < matcher->filters + PATTERNS;
         filter++)
        if (filter->pattern && !stack_filter_passes(filter, stack))
            return false;
    return true;
}

/* Marks the routes that it covers, of those that are not yet. */
static void apply(const struct trial *trial, struct suppression_use *use, const struct leaks *leaks,
                  bool *covered)
{
    const struct suppression *suppression = use->suppression;
    const struct stacks *stacks = &trial->judgement->run->stacks;
    struct matcher matcher = {{{stacks, .pattern = suppression->anywhere},
                               {stacks, suppression->function, .fields = FIELD_FUNCTION},
                               {stacks, suppression->file, .fields = FIELD_FILE},
                               {stacks, suppression->module, .fields = FIELD_MODULE}}};
    ARRAY(size_t) matched = {0};
    struct amount amount = {0};
    for (size_t i = 0; i < leaks->routes.count; i++) {
        const struct leak_route *route = &leaks->routes.items[i];
        if (!covered[i] &&
            (matches(&matcher, route->head_stack) || matches(&matcher, route->stack))) {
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
        stack_filter_free(&matcher.filters[i]);
}

static int by_bytes(const void *first, const void *second)
{
    const struct site_share *a = first, *b = second;
    return COMPARE(b->amount.bytes, a->amount.bytes) ?: COMPARE(a->stack, b->stack);
}

/* Each lost structure is laid at the door of its head. */
static void blame(struct finding *finding, const struct leaks *leaks, const bool *covered)
{
    struct map index = {0};
    finding->sites.count = 0;
    for (size_t i = 0; i < leaks->routes.count; i++) {
        const struct leak_route *route = &leaks->routes.items[i];
        if (covered[i])
            continue;
        struct site_share *site = array_keyed(&finding->sites, &index, route->head_stack);
        site->stack = route->head_stack;
        amount_add(&site->amount, route->amount);
    }
    map_free(&index);
    array_sort(&finding->sites, by_bytes);
}

void try_leaks(const struct trial *trial, struct observation seen)
{
    const struct checkpoint *exit = seen.checkpoint;
    const struct leaks *leaks = &exit->lost;
    AUTO_FREE bool *covered = allocate(leaks->routes.count, sizeof *covered);
    ARRAY_EACH (use, &trial->judgement->suppressions)
        if (leaks->routes.count && process_matches(trial->process, use->suppression->process))
            apply(trial, use, leaks, covered);

    struct amount left = {0};
    for (size_t i = 0; i < leaks->routes.count; i++)
        if (!covered[i])
            amount_add(&left, leaks->routes.items[i].amount);
    seen.value = (int64_t)MIN(left.bytes, INT64_MAX);
    seen.verdict = left.blocks && !trial->rule->limit ? VERDICT_BROKEN
                                                      : compare_with_limit(trial->rule, seen.value);
    if (seen.verdict == VERDICT_BROKEN && checkpoint_in_doubt(exit))
        seen.doubt = exit->unstopped_threads
                         ? "what looks lost is doubtful: a thread could not be stopped"
                         : "what looks lost is doubtful: part of a live block or a mapping could "
                           "not be read";
    if (seen.verdict == VERDICT_BROKEN && trial->process->no_stacks &&
        trial->judgement->suppressions.count)
        seen.doubt = "suppressions need stacks: record it without --no-stacks";
    trial_observe(trial, seen);
    if (trial->finding->worst.checkpoint == exit && seen.verdict == VERDICT_BROKEN)
        blame(trial->finding, leaks, covered);
}
