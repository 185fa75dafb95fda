/* Reads a policy file. Each level of nesting, such as a phase, narrows the rules inside it. */
#include <libgen.h>
#include <math.h>

#include "base/json_input.h"
#include "format/spool.h"
#include "gate/policy.h"
#include "model/owner_rule.h"

#define BOUND_KEYS "max", "min", MEASURED_KEY
#define RULE_KEYS \
    "no_leaks", "max_leaked_bytes", BOUND_KEYS, "owners", "require_phases", "phases", \
        "checkpoints", "suppressions", "suppression_files"

static const char *keep(struct policy *policy, const char *text)
{
    return text ? names_keep(&policy->texts, text) : NULL;
}

static uint64_t read_limit(struct json_at at, const struct figure *figure)
{
    bool is_fraction = figure->counted == COUNTS_EACH_ITERATION;
    long double number = json_number(at.value);
    if (!is_fraction || !json_object_is_type(at.value, json_type_double) || !isfinite(number) ||
        number < 0)
        number = is_bytes_figure(figure->name) ? json_size(at, 0) : json_count(at, 0);
    return is_fraction ? (uint64_t)MIN(roundl(number * FRACTION_UNITS), INT64_MAX)
                       : (uint64_t)number;
}

/* A phase that is a case itself says `true`. What only a case has names that case. */
static const char *read_case(struct policy *policy, const struct json_at *at, struct rule scope)
{
    struct json_at member = json_member(at, "case");
    if (scope.phase && !scope.owner && !json_object_is_type(member.value, json_type_string))
        return json_flag(member) ? scope.phase : NULL;
    return keep(policy, json_text(member)) ?: scope.in_case;
}

static void read_limits(struct policy *policy, struct json_at limits, struct rule rule,
                        enum rule_kind kind)
{
    rule.kind = kind;
    JSON_EACH (limit, limits, json_type_object) {
        rule.figure = figure_named(rule_figures(&rule), limit.key);
        if (!rule.figure) {
            struct spelling known = {.word = limit.key};
            FIGURES_EACH (figure, rule_figures(&rule))
                spelling_offer(&known, figure->name);
            json_unknown_key(&limit, &known);
            return;
        }
        rule.limit = read_limit(limit, rule.figure);
        array_push(&policy->rules, rule);
    }
}

static void read_bounds(struct policy *policy, const struct json_at *at, struct rule scope)
{
    read_limits(policy, json_member(at, "max"), scope, RULE_AT_MOST);
    read_limits(policy, json_member(at, "min"), scope, RULE_AT_LEAST);
    read_limits(policy, json_member(at, "max_growth"), scope, RULE_GROWTH);
    JSON_EACH (measured, json_member(at, MEASURED_KEY), json_type_object)
        if (!json_object_is_type(measured.value, json_type_double))
            json_count(measured, 0);
}

/* A name with no rule under it is an error, since it looks like a check but checks nothing. */
static void demand_rule(const struct policy *policy, const struct json_at *at, size_t count_before)
{
    if (policy->rules.count == count_before)
        json_wrong(at, "there is no rule here");
}

static void read_owners(struct policy *policy, const struct json_at *at, struct rule scope)
{
    JSON_EACH (owner, json_member(at, "owners"), json_type_object) {
        size_t count = policy->rules.count;
        struct rule own = scope;
        own.owner = keep(policy, owner.key);
        own.in_case = read_case(policy, &owner, own);
        if (scope.phase ? JSON_HAS_KEYS(&owner, BOUND_KEYS, "max_growth")
                        : JSON_HAS_KEYS(&owner, BOUND_KEYS, "case"))
            read_bounds(policy, &owner, own);
        demand_rule(policy, &owner, count);
    }
}

static void require_phase(struct policy *policy, struct rule scope, const char *phase,
                          uint64_t count)
{
    array_push(&policy->rules, {RULE_OCCURS, scope.process, keep(policy, phase), .limit = count,
                                .in_case = scope.in_case});
}

static void read_phase(struct policy *policy, const struct json_at *at, struct rule scope)
{
    if (!JSON_HAS_KEYS(at, BOUND_KEYS, "max_growth", "warmup", "min_count", "owners", "case"))
        return;
    size_t count = policy->rules.count;
    struct json_at min_count = json_member(at, "min_count");
    scope.phase = keep(policy, at->key);
    scope.in_case = read_case(policy, at, scope);
    scope.warmup = json_count(json_member(at, "warmup"), 0);
    read_bounds(policy, at, scope);
    read_owners(policy, at, scope);
    if (!json_count(min_count, 1))
        json_wrong(&min_count, "this must be at least 1: a phase that never occurs has no verdict");
    if (min_count.present || policy->rules.count == count)
        require_phase(policy, scope, at->key, json_count(min_count, 1));
}

static unsigned read_places(struct json_at list)
{
    unsigned places = 0;
    JSON_EACH (item, list, json_type_array) {
        const char *name = json_text(item) ?: "";
        enum place place = 0;
        while (place < PLACES && strcasecmp(name, place_names[place]) != 0)
            place++;
        if (place == PLACES)
            json_wrong(&item, "a place is live, stack, static, mapping or residue, not \"%s\"",
                       name);
        places |= 1U << place;
    }
    if (!places)
        json_wrong(&list, "this must list at least one place");
    return places;
}

static void read_sentinels(struct policy *policy, struct json_at list, struct rule scope,
                           enum rule_kind kind, unsigned places)
{
    JSON_EACH (item, list, json_type_array) {
        struct rule rule = scope;
        bool detailed = json_object_is_type(item.value, json_type_object) &&
                        JSON_HAS_KEYS(&item, "sentinel", "places");
        struct json_at chosen = json_member(&item, "places");
        rule.kind = kind;
        rule.sentinel = keep(policy, json_text(detailed ? json_member(&item, "sentinel") : item));
        rule.places = chosen.present ? read_places(chosen) : places;
        if (!rule.sentinel)
            json_wrong(&item, "this needs a \"sentinel\"");
        if (chosen.present && (scope.root || places == PLACES_ALL))
            json_wrong(&chosen, "places cannot be chosen %s",
                       scope.root ? "under a root, where every hit is live" : "for \"wiped\"");
        array_push(&policy->rules, rule);
    }
}

static void read_scan_rules(struct policy *policy, const struct json_at *at, struct rule scope)
{
    read_bounds(policy, at, scope);
    read_sentinels(policy, json_member(at, "absent"), scope, RULE_ABSENT, PLACES_HELD);
    read_sentinels(policy, json_member(at, "present"), scope, RULE_PRESENT, PLACES_HELD);
    read_sentinels(policy, json_member(at, "wiped"), scope, RULE_ABSENT, PLACES_ALL);
}

static void read_checkpoint(struct policy *policy, const struct json_at *at, struct rule scope)
{
    if (!JSON_HAS_KEYS(at, BOUND_KEYS, "absent", "present", "wiped", "roots", "case"))
        return;
    size_t count = policy->rules.count;
    scope.checkpoint = keep(policy, at->key);
    scope.in_case = read_case(policy, at, scope);
    read_scan_rules(policy, at, scope);
    JSON_EACH (root, json_member(at, "roots"), json_type_object) {
        size_t count_before_root = policy->rules.count;
        scope.root = keep(policy, root.key);
        if (JSON_HAS_KEYS(&root, BOUND_KEYS, "absent", "present", "owners")) {
            read_scan_rules(policy, &root, scope);
            read_owners(policy, &root, scope);
        }
        demand_rule(policy, &root, count_before_root);
    }
    demand_rule(policy, at, count);
}

static const char *read_pattern(struct policy *policy, const struct json_at *at, const char *key)
{
    struct json_at member = json_member(at, key);
    const char *pattern = json_text(member);
    if (pattern && !*pattern)
        json_wrong(&member, "an empty pattern would hide every leak");
    return keep(policy, pattern);
}

static void read_suppression(struct policy *policy, const struct json_at *at, const char *process)
{
    if (!JSON_HAS_KEYS(at, "function", "file", "module", "case", "max_bytes", "reason"))
        return;
    struct suppression suppression = {.function = read_pattern(policy, at, "function"),
                                      .file = read_pattern(policy, at, "file"),
                                      .module = read_pattern(policy, at, "module"),
                                      .max_bytes =
                                          json_size(json_member(at, "max_bytes"), UINT64_MAX),
                                      .reason = keep(policy, json_text(json_member(at, "reason"))),
                                      .source = keep(policy, at->input->path),
                                      .process = process,
                                      .in_case = keep(policy, json_text(json_member(at, "case")))};
    if (!suppression.function && !suppression.file && !suppression.module)
        json_wrong(at, "a suppression needs a \"function\", a \"file\" or a \"module\"");
    if (policy->suppressions.count >= SUPPRESSIONS_MAX)
        json_wrong(at, "there are too many suppressions: the limit is %d", SUPPRESSIONS_MAX);
    array_push(&policy->suppressions, suppression);
}

/* A relative path is from the policy's own folder. */
static void read_suppression_file(struct policy *policy, const struct json_at *at,
                                  const char *process)
{
    const char *name = json_text(*at);
    if (++policy->suppression_files > SUPPRESSION_FILES_MAX)
        json_wrong(at, "there are too many files: the limit is %d", SUPPRESSION_FILES_MAX);
    if (at->input->failed)
        return;
    AUTO_FREE char *own_path = must_exist(strdup(at->input->path));
    AUTO_FREE char *path =
        *name == '/' ? format_string("%s", name) : format_string("%s/%s", dirname(own_path), name);
    struct error error;
    size_t first = policy->suppressions.count;
    if (policy_read_suppressions(policy, path, &error) < 0)
        json_wrong(at, "%s", error.message);
    for (size_t i = first; i < policy->suppressions.count; i++)
        policy->suppressions.items[i].process = process;
}

static void read_rules(struct policy *policy, const struct json_at *at, const char *process)
{
    struct rule scope = {.process = process};
    struct rule leaks = {RULE_LEAKS, process, .checkpoint = EXIT_CHECKPOINT};
    struct json_at leaked = json_member(at, "max_leaked_bytes");
    if (json_flag(json_member(at, "no_leaks")))
        array_push(&policy->rules, leaks);
    leaks.limit = json_size(leaked, 0);
    if (leaked.present)
        array_push(&policy->rules, leaks);

    read_bounds(policy, at, scope);
    read_owners(policy, at, scope);
    JSON_EACH (name, json_member(at, "require_phases"), json_type_array)
        require_phase(policy, scope, json_text(name), 1);
    JSON_EACH (phase, json_member(at, "phases"), json_type_object)
        read_phase(policy, &phase, scope);
    JSON_EACH (checkpoint, json_member(at, "checkpoints"), json_type_object)
        read_checkpoint(policy, &checkpoint, scope);
    JSON_EACH (suppression, json_member(at, "suppressions"), json_type_array)
        read_suppression(policy, &suppression, process);
    JSON_EACH (file, json_member(at, "suppression_files"), json_type_array)
        read_suppression_file(policy, &file, process);
}

static void read_owner_rules(struct policy *policy, const struct json_at *file)
{
    JSON_EACH (item, json_member(file, "owner_of"), json_type_array) {
        const char *rule = json_text(item) ?: "";
        if (!owner_rule_is_valid(rule))
            json_wrong(&item, "this must be " OWNER_RULE_FORMS ", not \"%.100s\"", rule);
        if (item.index == OWNER_RULES_MAX)
            json_wrong(&item, "there are too many: the limit is %d", OWNER_RULES_MAX);
        array_push(&policy->owner_rules, keep(policy, rule));
    }
}

int policy_read(struct policy *policy, const char *path, struct error *error)
{
    struct json_input input = {path, .error = error};
    struct json_at file = json_input_open(&input);
    if (JSON_HAS_KEYS(&file, RULE_KEYS, "schema", "processes", "allow_unread",
                      "allow_killed_children", "owner_of", HEADROOM_KEY, MIN_HEADROOM_KEY)) {
        struct json_at schema = json_member(&file, "schema");
        if (json_count(schema, POLICY_SCHEMA) != POLICY_SCHEMA)
            json_wrong(&schema, "this heapsake reads only schema %d: upgrade it", POLICY_SCHEMA);
        policy->allow_unread |= json_flag(json_member(&file, "allow_unread"));
        policy->allow_killed_children |= json_flag(json_member(&file, "allow_killed_children"));
        json_count(json_member(&file, HEADROOM_KEY), 0);
        json_count(json_member(&file, MIN_HEADROOM_KEY), 0);
        read_owner_rules(policy, &file);
        read_rules(policy, &file, NULL);
    }
    JSON_EACH (process, json_member(&file, "processes"), json_type_object) {
        size_t count = policy->rules.count + policy->suppressions.count;
        if (JSON_HAS_KEYS(&process, RULE_KEYS))
            read_rules(policy, &process, keep(policy, process.key));
        demand_rule(policy, &process, count - policy->suppressions.count);
    }
    json_object_put(file.value);
    return input.failed ? -1 : 0;
}
