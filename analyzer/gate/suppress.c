/* Applies suppressions to a process's lost blocks. As in LeakSanitizer, one hides the blocks that
 * it matches and all that those lead to. One that is over its cap hides nothing. */
#include <assert.h>

#include "gate/rule_check.h"
#include "gate/valgrind_frames.h"
#include "model/stack_pattern.h"

enum {
    PATTERNS = 4
};

#define OWN_SOURCE "__lsan_default_suppressions"

/* Processes that give the same text share its suppressions. */
static const char *declared_text(struct judgement *judgement, const struct process *process)
{
    size_t size = process->suppressions.count;
    return size ? names_from(&judgement->texts, process->suppressions.items, size) : NULL;
}

static void read_declared(struct judgement *judgement, const struct process *process,
                          const char *text)
{
    struct policy *declared = &judgement->declared;
    size_t first = declared->suppressions.count;
    AUTO_FREE char *lines = format_string("%s\n", text);
    struct error error;
    if (policy_parse_suppressions(declared, lines, OWN_SOURCE, &error) < 0)
        judgement_warn(judgement, "in %s, %s; the rest of it is ignored", process_name(process),
                       error.message);
    for (size_t i = first; i < declared->suppressions.count; i++)
        declared->suppressions.items[i].declared_as = text;
}

void suppressions_gather(struct judgement *judgement, const char *process)
{
    bool counts_leaks = false;
    ARRAY_EACH (rule, &judgement->policy->rules)
        counts_leaks |= rule_counts_leaks(rule);
    struct map seen = {0};
    ARRAY_EACH (each, &judgement->run->processes) {
        const char *text = counts_leaks && process_matches(*each, process)
                               ? declared_text(judgement, *each)
                               : NULL;
        if (text && !(*map_slot(&seen, (uintptr_t)text))++)
            read_declared(judgement, *each, text);
    }
    map_free(&seen);
    /* The programs' own come first, so that what they hide counts towards no cap. */
    ARRAY_EACH (suppression, &judgement->declared.suppressions)
        array_push(&judgement->suppressions, {.suppression = suppression});
    ARRAY_EACH (suppression, &judgement->policy->suppressions)
        array_push(&judgement->suppressions, {.suppression = suppression});
}

struct suppressor {
    const struct stacks *stacks;
    const struct process *process;
    const struct lost_set *set;
    struct amount *left;   /* by route */
    bool *matched;         /* by route */
    bool *hidden;          /* by block */
    ARRAY(uint32_t) found; /* the blocks that the current suppression hides */
};

static bool matches(const struct suppressor *suppressor, const struct suppression *suppression,
                    struct stack_pattern patterns[PATTERNS], const struct leak_route *route)
{
    /* Which block of a cycle is the direct leak depends on its address. */
    bool may_be_direct = route->is_direct || route->cycle;
    if ((suppression->spares_direct && route->is_direct && !route->cycle) ||
        (suppression->spares_indirect && !may_be_direct))
        return false;
    if (suppression->in_case &&
        strcmp(suppression->in_case, process_case_of(suppressor->process, route->phase) ?: "") != 0)
        return false;
    for (size_t i = 0; i < PATTERNS; i++)
        if (patterns[i].text && !stack_matches(&patterns[i], route->stack))
            return false;
    return !suppression->frames ||
           valgrind_frames_match(suppression->frames, patterns->stacks, route->stack);
}

/* Returns whether there is any. */
static bool match_routes(struct suppressor *suppressor, const struct suppression *suppression)
{
    const struct stacks *stacks = suppressor->stacks;
    struct stack_pattern patterns[PATTERNS] = {
        {stacks, suppression->anywhere, .with_aliases = true},
        {stacks, suppression->function, FIELD_FUNCTION, .with_aliases = true},
        {stacks, suppression->file, .fields = FIELD_FILE},
        {stacks, suppression->module, .fields = FIELD_MODULE}};
    bool any = false;
    for (size_t i = 0; i < suppressor->set->routes.count; i++)
        any |= suppressor->matched[i] =
            suppressor->left[i].blocks &&
            matches(suppressor, suppression, patterns, &suppressor->set->routes.items[i]);
    for (size_t i = 0; i < PATTERNS; i++)
        stack_pattern_free(&patterns[i]);
    return any;
}

static void hide(struct suppressor *suppressor, uint32_t block)
{
    if (!suppressor->hidden[block])
        array_push(&suppressor->found, block);
    suppressor->hidden[block] = true;
}

static struct amount hide_from_matched(struct suppressor *suppressor)
{
    const struct lost_set *set = suppressor->set;
    assert(set->blocks.count);
    suppressor->found.count = 0;
    for (uint32_t block = 0; block < set->blocks.count; block++)
        if (suppressor->matched[set->blocks.items[block].route])
            hide(suppressor, block);
    uint64_t bytes = 0;
    for (size_t i = 0; i < suppressor->found.count; i++) {
        const struct lost_block *block = &set->blocks.items[suppressor->found.items[i]];
        size_t end = block == array_last(&set->blocks) ? set->edges.count : block[1].first_edge;
        for (size_t edge = block->first_edge; edge < end; edge++)
            hide(suppressor, set->edges.items[edge]);
        bytes += block->size;
    }
    return (struct amount){suppressor->found.count, bytes};
}

static void apply(struct suppressor *suppressor, struct suppression_use *use)
{
    if (!match_routes(suppressor, use->suppression))
        return;
    struct amount amount = hide_from_matched(suppressor);
    ARRAY_EACH (index, &suppressor->found) {
        const struct lost_block *block = &suppressor->set->blocks.items[*index];
        suppressor->hidden[*index] = amount.bytes <= use->suppression->max_bytes;
        if (suppressor->hidden[*index])
            amount_add(&suppressor->left[block->route],
                       amount_negated((struct amount){1, block->size}));
    }
    if (amount.bytes >= use->matched.bytes)
        use->matched = amount;
}

struct amount *suppress(const struct rule_check *check, const struct lost_set *set,
                        const struct suppression *built_in)
{
    struct judgement *judgement = check->judgement;
    size_t count = set->routes.count;
    struct amount *left = allocate(count, sizeof *left);
    if (!count)
        return left;
    for (size_t i = 0; i < count; i++)
        left[i] = set->routes.items[i].amount;
    AUTO_FREE bool *matched = allocate(count, sizeof *matched);
    AUTO_FREE bool *hidden = allocate(set->blocks.count, sizeof *hidden);
    struct suppressor suppressor = {&judgement->run->stacks, check->process, set, left, matched,
                                    .hidden = hidden};

    const char *own_text = declared_text(judgement, check->process);
    ARRAY_EACH (use, &judgement->suppressions) {
        const struct suppression *suppression = use->suppression;
        if (suppression->declared_as ? suppression->declared_as == own_text
                                     : process_matches(check->process, suppression->process))
            apply(&suppressor, use);
    }
    struct suppression_use use = {.suppression = built_in};
    if (built_in)
        apply(&suppressor, &use);
    if (built_in && use.matched.blocks)
        judgement_warn(judgement, "%s that %s lost is not counted: %s",
                       human_bytes(use.matched.bytes).text, process_name(check->process),
                       built_in->reason);
    array_free(&suppressor.found);
    return left;
}
