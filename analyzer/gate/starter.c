/* Drafts rules with no limits, has the gate measure them, and writes those that hold. So the run
 * always passes the result, whatever its names match and whatever its checkpoints could not see. */
#include "gate/starter.h"

#include "base/text.h"
#include "base/units.h"
#include "format/hash.h"
#include "gate/judgement.h"
#include "model/code_role.h"

/* The pattern of a suppression for a leak that the run already has. */
struct known_leak {
    const char *function, *module, *in_case;
    size_t depth; /* of its frame, from the outermost */
};

struct draft {
    struct policy policy;
    struct map proposed;
    ARRAY(struct known_leak) known_leaks;
    struct map leak_by_pattern;
    bool is_suite; /* it has cases, so no rule may depend on which of them run */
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
    scope.limit = rule_counts_leaks(&scope) ? 0 : UINT64_MAX;
    propose(draft, scope);
}

static void propose_for_checkpoint(struct draft *draft, const struct checkpoint *checkpoint,
                                   const char *in_case)
{
    const char *name = checkpoint->name;
    if (!draft->is_suite)
        propose_limit(draft, (struct rule){.checkpoint = name}, "live_bytes");
    ARRAY_EACH (root, &checkpoint->roots)
        propose_limit(
            draft, (struct rule){.checkpoint = name, .root = root->total.name, .in_case = in_case},
            "reachable_bytes");
    ARRAY_EACH (sentinel, &checkpoint->sentinels) {
        struct rule rule = {sentinel_held(sentinel) ? RULE_PRESENT : RULE_ABSENT,
                            .checkpoint = name, .sentinel = sentinel->name, .places = PLACES_HELD,
                            .in_case = in_case};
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

/* Python code loses no block by itself, and a name such as <module> would match nearly all. */
static enum code_role role_of_loser(struct stack_cursor at, const struct source_frame *frame)
{
    if (frame_is_python(frame))
        return ROLE_RUNTIME;
    if (!(frame->module->flags & MODULE_INTERPRETER) || role_at(at) != ROLE_INTERPRETER)
        return role_at(at);
    return is_wrapper_function(frame->location.function ?: "") ? ROLE_WRAPPER : ROLE_INSTALLED;
}

/* Matches the innermost function that is neither the runtime's nor a wrapper, or its module if it
 * has no name. For a leak in a library, the user's frame could be main, which would match all. A
 * library may lose its tables in whichever case uses it first, so only other leaks keep their case.
 */
static void add_known_leak(struct draft *draft, const struct stacks *stacks, uint32_t stack,
                           const char *in_case)
{
    struct source_frame frame, chosen = {0};
    enum code_role best = 0;
    bool is_installed = true;
    size_t depth = 0;
    for (struct stack_cursor next = {stacks, .stack = stack}, at = next; stack_next(&next, &frame);
         at = next, depth++) {
        enum code_role role = MAX(MIN(role_of_loser(at, &frame), ROLE_INSTALLED), ROLE_RUNTIME);
        if (frame.module->name && role > best) {
            chosen = frame;
            best = role;
            is_installed = role_at(at) <= ROLE_INSTALLED;
            depth = 0;
        }
    }
    if (!chosen.module)
        return;
    const char *function = chosen.location.function;
    const char *pattern = names_format(&draft->policy.texts, "%s%s$", function ? "^" : "/",
                                       function ?: chosen.module->name);
    in_case = is_installed ? NULL : in_case;
    struct known_leak *known_leak = array_keyed(&draft->known_leaks, &draft->leak_by_pattern,
                                                hash_text((uintptr_t)pattern, in_case));
    known_leak->in_case = in_case;
    *(function ? &known_leak->function : &known_leak->module) = pattern;
    raise_to(&known_leak->depth, function ? depth : 0);
}

static void propose_for_program(struct draft *draft, const struct process *process)
{
    propose_limit(draft, (struct rule){0}, "peak_bytes");
    for (size_t i = 1; i < process->owners.count; i++)
        propose_limit(draft, (struct rule){.owner = process->owners.items[i].name}, "peak_bytes");
    ARRAY_EACH (phase, &process->phases) {
        propose_limit(draft, (struct rule){.phase = phase->path}, "peak_bytes");
        propose_limit(draft, (struct rule){.phase = phase->path}, "retained_bytes");
    }
    ARRAY_EACH (checkpoint, &process->checkpoints)
        if (!checkpoint->abrupt)
            propose_for_checkpoint(draft, checkpoint, NULL);
}

/* An owner that allocates outside the cases is likely the framework, which grows with the suite. */
static void propose_for_owner_in_cases(struct draft *draft, const struct process *process,
                                       const struct owner *owner)
{
    const char *first_case = NULL;
    uint64_t allocations = 0;
    ARRAY_EACH (phase, &process->phases) {
        const struct phase_owner *share =
            phase->is_case ? array_find(&phase->owners, name, owner->name) : NULL;
        allocations += share ? share->allocations : 0;
        first_case = first_case ?: allocations ? phase->path : NULL;
    }
    if (first_case && allocations >= owner->allocations)
        propose_limit(draft, (struct rule){.owner = owner->name, .in_case = first_case},
                      "peak_bytes");
}

static void propose_for_suite(struct draft *draft, const struct process *process)
{
    for (size_t i = 1; i < process->owners.count; i++)
        propose_for_owner_in_cases(draft, process, &process->owners.items[i]);
    for (uint32_t number = 1; number <= process->phases.count; number++) {
        const struct phase *phase = process_phase(process, number);
        struct rule scope = {.phase = phase->path, .in_case = process_case_of(process, number)};
        if (phase_is_skipped(process, phase))
            continue;
        if (phase->loop.iterations) {
            propose_limit(draft, scope, "allocations_per_iteration");
            propose_limit(draft, scope, "allocated_bytes_per_iteration");
        } else {
            propose_limit(draft, scope, "added_peak_bytes");
        }
        if (phase->is_case)
            propose_limit(draft, scope, "leaked_bytes");
    }
    ARRAY_EACH (checkpoint, &process->checkpoints) {
        const struct phase *phase =
            checkpoint->automatic ? NULL : array_find(&process->phases, path, checkpoint->phase);
        const char *in_case = phase ? process_case_of(process, phase_number(process, phase)) : NULL;
        if (in_case)
            propose_for_checkpoint(draft, checkpoint, in_case);
    }
}

static void propose_for_process(struct draft *draft, const struct run *run,
                                const struct process *process)
{
    (draft->is_suite ? propose_for_suite : propose_for_program)(draft, process);
    ARRAY_EACH (checkpoint, &process->checkpoints)
        ARRAY_EACH (route, &checkpoint->lost.own.routes)
            if (checkpoint->judges_leaks)
                add_known_leak(draft, &run->stacks, route->head_stack,
                               process_case_of(process, route->phase));
}

/* A pattern matches at any frame, so one for main must not come before those for its callees. */
static int deepest_first(const void *first, const void *second)
{
    const struct known_leak *a = first, *b = second;
    return COMPARE(b->depth, a->depth)
               ?: strcmp(a->function ?: a->module, b->function ?: b->module) ?: strcmp(b->in_case ?: "", a->in_case ?: "");
}

static void write_draft(struct draft *draft, const struct run *run, const char *process)
{
    draft->is_suite = run_has_cases(run, process);
    propose(draft, (struct rule){RULE_LEAKS, .checkpoint = EXIT_CHECKPOINT});
    ARRAY_EACH (each, &run->processes)
        if (process_matches(*each, process))
            propose_for_process(draft, run, *each);
    array_sort(&draft->known_leaks, deepest_first);
    ARRAY_EACH (known_leak, &draft->known_leaks)
        array_push(&draft->policy.suppressions, {.function = known_leak->function,
                                                 .module = known_leak->module,
                                                 .in_case = known_leak->in_case,
                                                 .max_bytes = UINT64_MAX});
}

static void draft_free(struct draft *draft)
{
    policy_free(&draft->policy);
    map_free(&draft->proposed);
    array_free(&draft->known_leaks);
    map_free(&draft->leak_by_pattern);
}

static json_object *scope_in(json_object *scope, const char *key, const char *name)
{
    return name ? json_child(json_child(scope, key), name) : scope;
}

static json_object *scope_of(json_object *scope, const struct rule *rule)
{
    scope = scope_in(scope_in(scope, "phases", rule->phase), "checkpoints", rule->checkpoint);
    json_object *inner = scope_in(scope_in(scope, "roots", rule->root), "owners", rule->owner);
    json_object *marked = rule->phase || rule->checkpoint ? scope : inner;
    if (rule->in_case && rule->in_case == rule->phase)
        json_put_bool(marked, "case", true);
    else if (rule->in_case)
        json_put_text(marked, "case", rule->in_case);
    return inner;
}

static void put_rule(json_object *scope, const struct finding *finding,
                     const struct starter_options *options)
{
    const struct rule *rule = finding->rule;
    uint64_t value = finding->worst.value;
    scope = scope_of(scope, rule);
    if (rule->sentinel) {
        json_put_text(json_child_array(scope, rule->kind == RULE_ABSENT ? "absent" : "present"),
                      NULL, rule->sentinel);
        return;
    }
    json_put(json_child(scope, "max"), rule->figure->name,
             limit_with_headroom(rule->figure, value, options->headroom));
    if (options->is_refreshable && !rule_counts_leaks(rule))
        json_add_figure(json_child(scope, MEASURED_KEY), rule->figure, value, true);
}

static void put_leak_rule(json_object *scope, const struct judgement *judgement,
                          const struct observation *worst, struct headroom headroom)
{
    if (worst->verdict == VERDICT_HOLDS)
        json_put_bool(scope, "no_leaks", true);
    else /* It has leaks with no stack, which no pattern can match. */
        json_put(scope, "max_leaked_bytes",
                 limit_with_headroom(NULL, MAX(worst->value, 1), headroom));
    ARRAY_EACH (use, &judgement->suppressions) {
        if (!use->matched.blocks || use->suppression->declared_as)
            continue;
        const char *function = use->suppression->function;
        json_object *item = json_put_object(json_child_array(scope, "suppressions"), NULL);
        json_put_text(item, function ? "function" : "module", function ?: use->suppression->module);
        if (use->suppression->in_case)
            json_put_text(item, "case", use->suppression->in_case);
        json_put(item, "max_bytes", limit_with_headroom(NULL, use->matched.bytes, headroom));
        json_put_text(item, "reason", "leaked when this policy was written");
    }
}

/* What `check` must do as this run did, to get the same verdict. */
static void put_conditions(json_object *file, const struct run *run, const char *process)
{
    const struct process *main = run_main_process(run, process);
    if (main && main->owner_rules.count)
        json_put_texts(file, "owner_of", &main->owner_rules);
    ARRAY_EACH (each, &run->processes)
        if ((*each)->death_is_excused && !(*each)->meant_to_die)
            json_put_bool(file, "allow_killed_children", true);
}

/* A framework knows best what it sets up at first use, and may say so. Returns 0 if none does. */
static uint64_t headroom_by_label(const struct run *run, const char *process)
{
    uint64_t most = 0, bytes;
    ARRAY_EACH (each, &run->processes)
        ARRAY_EACH (label, &(*each)->labels)
            if (process_matches(*each, process) && strcmp(label->key, "min_headroom") == 0 &&
                parse_size(label->value, &bytes))
                raise_to(&most, bytes);
    return most;
}

json_object *starter_policy(const struct run *run, struct starter_options options,
                            struct error *error)
{
    ARRAY_EACH (process, &run->processes) {
        if ((*process)->has_stray_loop && process_matches(*process, options.process)) {
            fail(error, STRAY_LOOP_ADVICE);
            return NULL;
        }
    }
    CLEANUP(draft_free) struct draft draft = {0};
    write_draft(&draft, run, options.process);
    CLEANUP(judgement_free) struct judgement judgement;
    judge(&judgement, run, &draft.policy, options.process);
    if (judgement.missing.count) {
        fail(error, "%s", judgement.missing.items[0]);
        return NULL;
    }

    json_object *file = json_new_object();
    json_put_number(file, "schema", POLICY_SCHEMA);
    options.is_refreshable |= draft.is_suite;
    if (options.is_refreshable)
        json_put_number(file, HEADROOM_KEY, options.headroom.percent);
    if (!options.headroom.added_bytes)
        options.headroom.added_bytes = headroom_by_label(run, options.process);
    if (options.is_refreshable && options.headroom.added_bytes)
        json_put_number(file, MIN_HEADROOM_KEY, options.headroom.added_bytes);
    put_conditions(file, run, options.process);
    json_object *scope = scope_in(file, "processes", options.process);
    ARRAY_EACH (finding, &judgement.findings) {
        if (finding->rule->kind == RULE_LEAKS && finding->worst.verdict != VERDICT_NONE)
            put_leak_rule(scope, &judgement, &finding->worst, options.headroom);
        else if (finding->worst.verdict == VERDICT_HOLDS)
            put_rule(scope, finding, &options);
    }
    /* A suite has many phases, and each reads best as one line. */
    JSON_MEMBERS (phase, draft.is_suite ? json_object_object_get(scope, "phases") : NULL)
        json_keep_on_one_line(lh_entry_v(phase));
    return file;
}
