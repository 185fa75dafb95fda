/* Drafts rules with no limits, has the gate measure them, and writes those that hold. So the run
 * always passes the result, whatever its names match and whatever its checkpoints could not see. */
#include "gate/starter.h"

#include <inttypes.h>

#include "base/text.h"
#include "format/hash.h"
#include "gate/judgement.h"
#include "model/code_role.h"

/* The pattern of a suppression for a leak that the run already has. */
struct known_leak {
    const char *function, *module;
    size_t depth; /* of its frame, from the outermost */
};

struct draft {
    struct policy policy;
    struct map proposed;
    ARRAY(struct known_leak) known_leaks;
    struct map leak_by_pattern;
};

static void propose(struct draft *draft, struct rule rule)
{
    const void *names[] = {rule.phase, rule.owner,    rule.checkpoint,
                           rule.root,  rule.sentinel, rule.figure};
    if (!(*map_slot(&draft->proposed, hash_bytes(rule.kind, names, sizeof names)))++)
        array_push(&draft->policy.rules, rule);
}

static void propose_limit(struct draft *draft, struct rule scope, const char *figure)
{
    scope.kind = RULE_AT_MOST;
    scope.figure = figure_named(rule_figures(&scope), figure);
    scope.limit = UINT64_MAX;
    propose(draft, scope);
}

static void propose_for_checkpoint(struct draft *draft, const struct checkpoint *checkpoint)
{
    const char *name = checkpoint->name;
    propose_limit(draft, (struct rule){.checkpoint = name}, "live_bytes");
    ARRAY_EACH (root, &checkpoint->roots)
        propose_limit(draft, (struct rule){.checkpoint = name, .root = root->total.name},
                      "reachable_bytes");
    ARRAY_EACH (sentinel, &checkpoint->sentinels) {
        struct rule rule = {sentinel_held(sentinel) ? RULE_PRESENT : RULE_ABSENT,
                            .checkpoint = name, .sentinel = sentinel->name, .places = PLACES_HELD};
        propose(draft, rule);
        /* The most useful rule: the sentinel is in the heap, but this root does not reach it. */
        rule.kind = RULE_ABSENT;
        for (size_t i = 0; i < sentinel->roots.count && sentinel->hits[PLACE_LIVE]; i++) {
            rule.root = checkpoint->roots.items[i].total.name;
            if (!checkpoint->roots.items[i].lapsed)
                propose(draft, rule);
        }
    }
}

/* Matches the innermost function that is neither the runtime's nor a wrapper, or its module if it
 * has no name. For a leak in a library, the user's frame could be main, which would match all. */
static void add_known_leak(struct draft *draft, const struct stacks *stacks, uint32_t stack)
{
    struct source_frame frame, chosen = {0};
    enum code_role best = 0;
    size_t depth = 0;
    for (struct stack_cursor next = {stacks, .stack = stack}, at = next; stack_next(&next, &frame);
         at = next, depth++) {
        enum code_role role = MAX(MIN(role_at(at), ROLE_INSTALLED), ROLE_RUNTIME);
        if (frame.module->name && role > best) {
            chosen = frame;
            best = role;
            depth = 0;
        }
    }
    if (!chosen.module)
        return;
    const char *function = chosen.location.function;
    const char *pattern = names_format(&draft->policy.texts, "%s%s$", function ? "^" : "/",
                                       function ?: chosen.module->name);
    struct known_leak *known_leak =
        array_keyed(&draft->known_leaks, &draft->leak_by_pattern, (uintptr_t)pattern);
    *(function ? &known_leak->function : &known_leak->module) = pattern;
    raise_to(&known_leak->depth, function ? depth : 0);
}

static void propose_for_process(struct draft *draft, const struct run *run,
                                const struct process *process)
{
    propose_limit(draft, (struct rule){0}, "peak_bytes");
    for (size_t i = 1; i < process->owners.count; i++)
        propose_limit(draft, (struct rule){.owner = process->owners.items[i].name}, "peak_bytes");
    ARRAY_EACH (phase, &process->phases) {
        propose_limit(draft, (struct rule){.phase = phase->path}, "peak_bytes");
        propose_limit(draft, (struct rule){.phase = phase->path}, "retained_bytes");
    }
    ARRAY_EACH (checkpoint, &process->checkpoints) {
        if (!checkpoint->abrupt)
            propose_for_checkpoint(draft, checkpoint);
        ARRAY_EACH (route, &checkpoint->lost.routes)
            if (checkpoint->at_exit)
                add_known_leak(draft, &run->stacks, route->head_stack);
    }
}

/* A pattern matches at any frame, so one for main must not come before those for its callees. */
static int deepest_first(const void *first, const void *second)
{
    const struct known_leak *a = first, *b = second;
    return COMPARE(b->depth, a->depth)
               ?: strcmp(a->function ?: a->module, b->function ?: b->module);
}

static void write_draft(struct draft *draft, const struct run *run, const char *process)
{
    propose(draft, (struct rule){RULE_LEAKS, .checkpoint = EXIT_CHECKPOINT});
    ARRAY_EACH (each, &run->processes)
        if (process_matches(*each, process))
            propose_for_process(draft, run, *each);
    array_sort(&draft->known_leaks, deepest_first);
    ARRAY_EACH (known_leak, &draft->known_leaks)
        array_push(&draft->policy.suppressions, {.function = known_leak->function,
                                                 .module = known_leak->module,
                                                 .max_bytes = UINT64_MAX});
}

static void draft_free(struct draft *draft)
{
    policy_free(&draft->policy);
    map_free(&draft->proposed);
    array_free(&draft->known_leaks);
    map_free(&draft->leak_by_pattern);
}

/* Adds the headroom, and rounds up to two significant digits of a unit, such as "130KiB". */
static json_object *padded(uint64_t bytes, uint64_t headroom)
{
    static const char *const units[] = {"", "KiB", "MiB", "GiB", "TiB"};
    __uint128_t value = ((__uint128_t)bytes * (100 + headroom) + 99) / 100, step = 1;
    size_t unit = 0;
    for (; headroom && value >= (__uint128_t)10 * 1024 && unit + 1 < COUNT_OF(units); unit++)
        value = (value + 1023) / 1024;
    while (headroom && value / step >= 100)
        step *= 10;
    uint64_t rounded = MIN((value + step - 1) / step * step, INT64_MAX);
    AUTO_FREE char *text = format_string("%" PRIu64 "%s", rounded, units[unit]);
    return must_exist(unit ? json_object_new_string(text) : json_object_new_uint64(rounded));
}

static json_object *scope_in(json_object *scope, const char *key, const char *name)
{
    return name ? json_child(json_child(scope, key), name) : scope;
}

static void put_rule(json_object *scope, const struct finding *finding, uint64_t headroom)
{
    const struct rule *rule = finding->rule;
    scope = scope_in(scope_in(scope, "phases", rule->phase), "checkpoints", rule->checkpoint);
    scope = scope_in(scope_in(scope, "roots", rule->root), "owners", rule->owner);
    if (rule->sentinel)
        json_put_text(json_child_array(scope, rule->kind == RULE_ABSENT ? "absent" : "present"),
                      NULL, rule->sentinel);
    else
        json_put(json_child(scope, "max"), rule->figure->name,
                 padded(finding->worst.value, headroom));
}

static void put_leak_rule(json_object *scope, const struct judgement *judgement,
                          const struct observation *worst, uint64_t headroom)
{
    if (worst->verdict == VERDICT_HOLDS)
        json_put_bool(scope, "no_leaks", true);
    else /* It has leaks with no stack, which no pattern can match. */
        json_put(scope, "max_leaked_bytes", padded(MAX(worst->value, 1), headroom));
    ARRAY_EACH (use, &judgement->suppressions) {
        if (!use->matched.blocks)
            continue;
        const char *function = use->suppression->function;
        json_object *item = json_put_object(json_child_array(scope, "suppressions"), NULL);
        json_put_text(item, function ? "function" : "module", function ?: use->suppression->module);
        json_put(item, "max_bytes", padded(use->matched.bytes, headroom));
        json_put_text(item, "reason", "leaked when this policy was written");
    }
}

json_object *starter_policy(const struct run *run, const char *process, uint64_t headroom,
                            struct error *error)
{
    CLEANUP(draft_free) struct draft draft = {0};
    write_draft(&draft, run, process);
    CLEANUP(judgement_free) struct judgement judgement;
    judge(&judgement, run, &draft.policy, process);
    if (judgement.missing.count) {
        fail(error, "%s", judgement.missing.items[0]);
        return NULL;
    }

    json_object *file = json_new_object();
    json_put_number(file, "schema", POLICY_SCHEMA);
    json_object *scope = scope_in(file, "processes", process);
    ARRAY_EACH (finding, &judgement.findings) {
        if (finding->rule->kind == RULE_LEAKS && finding->worst.verdict != VERDICT_NONE)
            put_leak_rule(scope, &judgement, &finding->worst, headroom);
        else if (finding->worst.verdict == VERDICT_HOLDS)
            put_rule(scope, finding, headroom);
    }
    return file;
}
