#include "gate/policy.h"

#include <stdio.h>

void policy_free(struct policy *policy)
{
    names_free(&policy->texts);
    array_free(&policy->rules);
    array_free(&policy->suppressions);
}

bool policy_needs_scan(const struct policy *policy)
{
    ARRAY_EACH (rule, &policy->rules)
        if (rule->checkpoint)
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
    put_part(out, rule->owner ? " in phase " : " of phase ", rule->phase);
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
    put_part(out, "leak:", suppression->anywhere);
    put_part(out, "function ", suppression->function);
    put_part(out, ftell(out) ? ", file " : "file ", suppression->file);
    put_part(out, ftell(out) ? ", module " : "module ", suppression->module);
    fclose(out);
    return text;
}
