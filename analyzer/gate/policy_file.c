/* Reads a policy file. Each level of nesting, such as a phase, narrows the rules inside it. */
#include <libgen.h>
#include <stdio.h>

#include "base/json_input.h"
#include "base/text_file.h"
#include "gate/policy.h"

#define BOUND_KEYS "max", "min"
#define RULE_KEYS \
    "no_leaks", "max_leaked_bytes", BOUND_KEYS, "owners", "require_phases", "phases", \
        "checkpoints", "suppressions", "suppression_files"

static const char *keep(struct policy *policy, const char *text)
{
    return text ? names_keep(&policy->texts, text) : NULL;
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
        }
        rule.limit = is_bytes_figure(limit.key) ? json_size(limit, 0) : json_count(limit, 0);
        array_push(&policy->rules, rule);
    }
}

static void read_bounds(struct policy *policy, const struct json_at *at, struct rule scope)
{
    read_limits(policy, json_member(at, "max"), scope, RULE_AT_MOST);
    read_limits(policy, json_member(at, "min"), scope, RULE_AT_LEAST);
    read_limits(policy, json_member(at, "max_growth"), scope, RULE_GROWTH);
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
        scope.owner = keep(policy, owner.key);
        if (scope.phase ? JSON_HAS_KEYS(&owner, BOUND_KEYS, "max_growth")
                        : JSON_HAS_KEYS(&owner, BOUND_KEYS))
            read_bounds(policy, &owner, scope);
        demand_rule(policy, &owner, count);
    }
}

static void require_phase(struct policy *policy, const char *process, const char *phase,
                          uint64_t count)
{
    array_push(&policy->rules, {RULE_OCCURS, process, keep(policy, phase), .limit = count});
}

static void read_phase(struct policy *policy, const struct json_at *at, struct rule scope)
{
    if (!JSON_HAS_KEYS(at, BOUND_KEYS, "max_growth", "warmup", "min_count", "owners"))
        return;
    size_t count = policy->rules.count;
    struct json_at min_count = json_member(at, "min_count");
    scope.phase = keep(policy, at->key);
    scope.warmup = json_count(json_member(at, "warmup"), 0);
    read_bounds(policy, at, scope);
    read_owners(policy, at, scope);
    if (!json_count(min_count, 1))
        json_wrong(&min_count, "this must be at least 1: a phase that never occurs has no verdict");
    if (min_count.present || policy->rules.count == count)
        require_phase(policy, scope.process, at->key, json_count(min_count, 1));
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
    if (!JSON_HAS_KEYS(at, BOUND_KEYS, "absent", "present", "wiped", "roots"))
        return;
    size_t count = policy->rules.count;
    scope.checkpoint = keep(policy, at->key);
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
    if (!JSON_HAS_KEYS(at, "function", "file", "module", "max_bytes", "reason"))
        return;
    struct suppression suppression = {.function = read_pattern(policy, at, "function"),
                                      .file = read_pattern(policy, at, "file"),
                                      .module = read_pattern(policy, at, "module"),
                                      .max_bytes =
                                          json_size(json_member(at, "max_bytes"), UINT64_MAX),
                                      .reason = keep(policy, json_text(json_member(at, "reason"))),
                                      .source = keep(policy, at->input->path),
                                      .process = process};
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
        require_phase(policy, process, json_text(name), 1);
    JSON_EACH (phase, json_member(at, "phases"), json_type_object)
        read_phase(policy, &phase, scope);
    JSON_EACH (checkpoint, json_member(at, "checkpoints"), json_type_object)
        read_checkpoint(policy, &checkpoint, scope);
    JSON_EACH (suppression, json_member(at, "suppressions"), json_type_array)
        read_suppression(policy, &suppression, process);
    JSON_EACH (file, json_member(at, "suppression_files"), json_type_array)
        read_suppression_file(policy, &file, process);
}

int policy_read(struct policy *policy, const char *path, struct error *error)
{
    struct json_input input = {path, .error = error};
    struct json_at file = json_input_open(&input);
    if (JSON_HAS_KEYS(&file, RULE_KEYS, "schema", "processes", "allow_unread")) {
        struct json_at schema = json_member(&file, "schema");
        if (json_count(schema, POLICY_SCHEMA) != POLICY_SCHEMA)
            json_wrong(&schema, "this heapsake reads only schema %d: upgrade it", POLICY_SCHEMA);
        policy->allow_unread |= json_flag(json_member(&file, "allow_unread"));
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

enum {
    FILE_BYTES_MAX = 16 << 20,
    REASON_BYTES_MAX = 4096
};

#define PREFIX "leak:"

static char *trim(char *text)
{
    text += strspn(text, " \t");
    for (char *end = text + strlen(text); end > text && strchr(" \t", end[-1]);)
        *--end = '\0';
    return text;
}

/* Reads LeakSanitizer's format: lines of leak:PATTERN. A comment just above is the reason. */
int policy_read_suppressions(struct policy *policy, const char *path, struct error *error)
{
    AUTO_FREE char *text = text_file_read(path, FILE_BYTES_MAX, error);
    if (!text)
        return -1;
    char reason[REASON_BYTES_MAX + 1] = "";
    bool in_comment = false;
    char *cursor = text, *line;
    for (size_t number = 1; (line = text_file_line(&cursor)); number++) {
        line = trim(line);
        if (!*line || *line == '#') {
            line = trim(line + strspn(line, "#"));
            size_t length = in_comment && *line ? strlen(reason) : 0;
            snprintf(reason + length, sizeof reason - length, "%s%s", length ? " " : "", line);
            in_comment = true;
            continue;
        }
        in_comment = false;
        if (strncasecmp(line, PREFIX, strlen(PREFIX)) != 0)
            return fail(error, "%s:%zu: a line must be leak:PATTERN or a # comment, not \"%s\"",
                        path, number, line);
        const char *pattern = trim(line + strlen(PREFIX));
        if (!*pattern)
            return fail(error, "%s:%zu: an empty pattern would hide every leak", path, number);
        if (policy->suppressions.count >= SUPPRESSIONS_MAX)
            return fail(error, "%s:%zu: there are too many suppressions: the limit is %d", path,
                        number, SUPPRESSIONS_MAX);
        array_push(&policy->suppressions,
                   {names_keep(&policy->texts, pattern), .max_bytes = UINT64_MAX,
                    .reason = *reason ? names_keep(&policy->texts, reason) : NULL,
                    .source = names_format(&policy->texts, "%s:%zu", path, number)});
    }
    return 0;
}
