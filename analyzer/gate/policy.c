#include "gate/policy.h"

#include <stdio.h>

void policy_free(struct policy *policy)
{
    names_free(&policy->texts);
    array_free(&policy->rules);
    array_free(&policy->suppressions);
    array_free(&policy->owner_rules);
}

bool policy_needs_scan(const struct policy *policy)
{
    ARRAY_EACH (rule, &policy->rules)
        if (rule->checkpoint || rule_counts_leaks(rule))
            return true;
    return false;
}

bool policy_needs_exclusive(const struct policy *policy)
{
    ARRAY_EACH (rule, &policy->rules)
        if (rule->figure && strstr(rule->figure->name, "exclusive"))
            return true;
    return false;
}

const struct figure *rule_figures(const struct rule *rule)
{
    if (rule->checkpoint)
        return rule->root ? root_figures : checkpoint_figures;
    if (rule->phase)
        return rule->owner ? phase_owner_figures : phase_figures;
    return rule->owner ? owner_figures : run_figures;
}

static void put_part(FILE *out, const char *words, const char *name)
{
    if (name)
        fprintf(out, "%s%s", words, name);
}

static void put_sentinel(FILE *out, const struct rule *rule)
{
    bool wiped = rule->kind == RULE_ABSENT && rule->places == PLACES_ALL;
    fprintf(out, "%s %s", rule->sentinel,
            wiped                       ? "wiped"
            : rule->kind == RULE_ABSENT ? "absent"
                                        : "present");
    const char *joint = " in ";
    for (enum place place = 0; place < PLACES && !wiped && rule->places != PLACES_HELD; place++) {
        if (rule->places >> place & 1) {
            put_part(out, joint, place_names[place]);
            joint = "/";
        }
    }
}

char *rule_describe(const struct rule *rule)
{
    char *text;
    size_t size;
    FILE *out = must_exist(open_memstream(&text, &size));
    if (rule->sentinel)
        put_sentinel(out, rule);
    else if (rule->figure)
        fprintf(out, "%s%s", rule->kind == RULE_GROWTH ? "growth in " : "", rule->figure->name);
    else
        fputs(rule->kind == RULE_LEAKS ? "leaks" : "occurrences", out);
    put_part(out, " of owner ", rule->owner);
    if (rule->phase)
        fprintf(out, " %s %s %s", rule->owner ? "in" : "of",
                rule->phase == rule->in_case ? "case" : "phase", rule->phase);
    put_part(out, rule->sentinel || rule->owner ? " under root " : " of root ", rule->root);
    put_part(out, " at ", rule->checkpoint);
    put_part(out, ", in ", rule->process);
    fclose(out);
    return text;
}

char *suppression_describe(const struct suppression *suppression)
{
    char *text;
    size_t size;
    FILE *out = must_exist(open_memstream(&text, &size));
    put_part(out, "", suppression->name);
    put_part(out, "leak:", suppression->anywhere);
    put_part(out, "function ", suppression->function);
    put_part(out, ftell(out) ? ", file " : "file ", suppression->file);
    put_part(out, ftell(out) ? ", module " : "module ", suppression->module);
    put_part(out, ", in case ", suppression->in_case);
    fclose(out);
    return text;
}

/* [PHASE=]SIZE */
static bool parse_bound(struct policy *policy, struct rule *rule, const char *figure,
                        const char *text)
{
    const char *equals = strrchr(text, '=');
    rule->phase = equals ? names_from(&policy->texts, text, equals - text) : NULL;
    rule->figure = figure_named(rule_figures(rule), figure);
    return equals != text && rule->figure && parse_size(equals ? equals + 1 : text, &rule->limit);
}

/* The last colon that is not part of a C++ name. */
static const char *find_root(const char *text)
{
    for (const char *colon = text + strlen(text); --colon > text;)
        if (*colon == ':' && colon[-1] != ':' && colon[1] != ':')
            return colon;
    return NULL;
}

/* SENTINEL[@CHECKPOINT[:ROOT]] */
static bool parse_sentinel(struct policy *policy, struct rule *rule, const char *text)
{
    const char *at = strchrnul(text, '@'), *colon = *at ? find_root(at) : NULL;
    const char *end = colon ?: at + strlen(at);
    rule->sentinel = names_from(&policy->texts, text, at - text);
    rule->checkpoint = *at ? names_from(&policy->texts, at + 1, end - at - 1) : EXIT_CHECKPOINT;
    rule->root = colon ? names_keep(&policy->texts, colon + 1) : NULL;
    return *rule->sentinel && *rule->checkpoint &&
           (!colon || (colon[1] && rule->places != PLACES_ALL));
}

#define SIZES ", with a SIZE such as 4096, 64KiB or 1.5MB"

static const struct form {
    const char *option, *syntax, *figure;
    struct rule rule;
} forms[] = {
    {"no-leaks", .rule = {RULE_LEAKS, .checkpoint = EXIT_CHECKPOINT}},
    {"max-peak", "[PHASE=]SIZE" SIZES, "peak_bytes", .rule.kind = RULE_AT_MOST},
    {"max-added", "PHASE=SIZE" SIZES, "added_peak_bytes", .rule.kind = RULE_AT_MOST},
    {"max-retained", "PHASE=SIZE" SIZES, "retained_bytes", .rule.kind = RULE_AT_MOST},
    {"absent", "SENTINEL[@CHECKPOINT[:ROOT]]", .rule = {RULE_ABSENT, .places = PLACES_HELD}},
    {"present", "SENTINEL[@CHECKPOINT[:ROOT]]", .rule = {RULE_PRESENT, .places = PLACES_HELD}},
    {"wiped", "SENTINEL[@CHECKPOINT]", .rule = {RULE_ABSENT, .places = PLACES_ALL}},
    {"require-phase", "PHASE", .rule = {RULE_OCCURS, .limit = 1}},
};

int policy_add_option(struct policy *policy, const char *option, const char *argument,
                      struct error *error)
{
    for (const struct form *form = forms; form < forms + COUNT_OF(forms); form++) {
        if (strcmp(form->option, option) != 0)
            continue;
        struct rule rule = form->rule;
        if (rule.kind == RULE_OCCURS)
            rule.phase = names_keep(&policy->texts, argument);
        if ((form->figure && !parse_bound(policy, &rule, form->figure, argument)) ||
            (rule.places && !parse_sentinel(policy, &rule, argument)))
            return fail(error, "--%s takes %s, not \"%s\"", option, form->syntax, argument);
        array_push(&policy->rules, rule);
        return 0;
    }
    return fail(error, "there is no rule --%s", option);
}
