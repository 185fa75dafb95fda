#include "output/chain_json.h"
#include "output/heap_json.h"
#include "output/verdict.h"

static void add_rule(json_object *object, const struct rule *rule)
{
    static const char *const kinds[] = {
        [RULE_AT_MOST] = "max",      [RULE_AT_LEAST] = "min", [RULE_GROWTH] = "max_growth",
        [RULE_OCCURS] = "min_count", [RULE_LEAKS] = "leaks",  [RULE_ABSENT] = "absent",
        [RULE_PRESENT] = "present"};
    const char *const names[][2] = {{"figure", rule->figure ? rule->figure->name : NULL},
                                    {"process", rule->process},
                                    {"phase", rule->phase},
                                    {"owner", rule->owner},
                                    {"checkpoint", rule->checkpoint},
                                    {"root", rule->root},
                                    {"sentinel", rule->sentinel},
                                    {"case", rule->in_case}};
    json_put_owned(object, "rule", rule_describe(rule));
    json_put_text(object, "kind", kinds[rule->kind]);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i][1])
            json_put_text(object, names[i][0], names[i][1]);
    json_object *places = rule->sentinel ? json_put_array(object, "places") : NULL;
    for (enum place place = 0; place < PLACES; place++)
        if (rule->places >> place & 1)
            json_put_text(places, NULL, place_names[place]);
    json_put(object, "limit",
             json_new_decimal(
                 figure_number(rule->figure, rule->kind == RULE_PRESENT ? 1 : rule->limit)));
}

static void add_finding(struct json_writer *writer, json_object *object,
                        const struct finding *finding)
{
    const struct observation *worst = &finding->worst;
    add_rule(object, finding->rule);
    json_put_text(object, "verdict", verdict_names[worst->verdict]);
    json_put_text(object, "reason", worst->doubt);
    if (!finding->observations) {
        json_put(object, "value", NULL);
        return;
    }
    json_put(object, "value",
             worst->is_unknown
                 ? NULL
                 : json_new_decimal(figure_number(finding->rule->figure, worst->value)));
    json_add_identity(object, worst->process);
    if (worst->phase)
        json_put_text(object, "path", worst->phase->path);
    if (worst->phase ? !worst->phase->merged.count : worst->checkpoint != NULL)
        json_put_number(object, "occurrence",
                        worst->phase ? worst->occurrence : worst->checkpoint->occurrence);

    json_object *hits = worst->sentinel ? json_put_object(object, "hits") : NULL;
    for (enum place place = 0; hits && place < PLACES; place++)
        json_put_number(hits, place_names[place], worst->sentinel->hits[place]);
    if (worst->sentinel)
        json_add_left_behind(writer, object, worst->sentinel);

    json_object *sites = json_put_array(object, "sites");
    for (size_t i = 0; i < MIN(finding->sites.count, BLAMED_MAX); i++) {
        json_object *site = json_put_object(sites, NULL);
        json_add_amount(site, "", finding->sites.items[i].amount);
        if (rule_counts_leaks(finding->rule)) {
            json_put_text(site, "type", finding->sites.items[i].type);
            json_put_text(site, "case", finding->sites.items[i].in_case);
        }
        json_add_stack(writer, site, finding->sites.items[i].stack);
    }
    if (finding->leaking_cases.names.count)
        json_put_texts(object, "leaking_cases", &finding->leaking_cases.names);
    json_add_chains(writer, object, finding->chains ?: &(struct chains){0});
    json_add_cycles(writer, object, &finding->cycles, BLAMED_MAX);
}

static void add_suppression(json_object *object, const struct suppression_use *use)
{
    json_put_owned(object, "pattern", suppression_describe(use->suppression));
    json_put_text(object, "source", use->suppression->source);
    json_put_text(object, "reason", use->suppression->reason);
    json_put_bool(object, "used", use->matched.blocks);
    json_put_bool(object, "over_cap", suppression_over_cap(use));
    json_add_amount(object, "", use->matched);
}

json_object *verdict_json(const struct judgement *judgement)
{
    CLEANUP(json_writer_free) struct json_writer writer = {.run = judgement->run};
    json_object *document = json_document(judgement->run);
    json_put_text(document, "verdict", verdict_names[judgement->verdict]);
    json_object *rules = json_put_array(document, "rules");
    ARRAY_EACH (finding, &judgement->findings)
        add_finding(&writer, json_put_object(rules, NULL), finding);
    json_put_texts(document, "missing_evidence", &judgement->missing);
    json_put_texts(document, "warnings", &judgement->warnings);
    json_object *suppressions = json_put_array(document, "suppressions");
    ARRAY_EACH (use, &judgement->suppressions)
        add_suppression(json_put_object(suppressions, NULL), use);
    json_put_exempted(&writer, document, &judgement->exempted, 0);
    json_put_texts(document, "cases_not_run", &judgement->cases_not_run.names);
    json_put_texts(document, "cases_without_budget", &judgement->cases_without_budget.names);
    return document;
}
