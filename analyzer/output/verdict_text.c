#include "output/verdict.h"

/* With more rules than this, as a test suite has, those that hold are only counted. */
enum {
    RULES_LISTED_MAX = 40
};

static struct words with_words(const char *before, struct words number)
{
    struct words words;
    snprintf(words.text, sizeof words.text, "%.10s%.50s", before, number.text);
    return words;
}

static struct words in_unit(const struct rule *rule, uint64_t value)
{
    if (rule->sentinel)
        return human_many(value, "hit");
    return human_figure(rule->figure               ? rule->figure->name
                        : rule->kind == RULE_LEAKS ? "bytes"
                                                   : "",
                        figure_number(rule->figure, value));
}

/* Gives the exact number where rounding would make the figure and its limit look equal. */
static struct words in_distinct_unit(const struct finding *finding, uint64_t value)
{
    const struct rule *rule = finding->rule;
    uint64_t figure = finding->worst.value;
    bool alike = figure != rule->limit &&
                 !strcmp(in_unit(rule, figure).text, in_unit(rule, rule->limit).text);
    bool timed = rule->figure && !is_bytes_figure(rule->figure->name);
    if (alike && rule->figure && rule->figure->counted == COUNTS_EACH_ITERATION) {
        CLEANUP(json_release)
        json_object *exact = json_new_decimal(figure_number(rule->figure, value));
        struct words words;
        snprintf(words.text, sizeof words.text, "%s", json_spelled(exact, false));
        return words;
    }
    return alike ? human_many(value, timed ? "microsecond" : "byte") : in_unit(rule, value);
}

struct words finding_figure(const struct finding *finding)
{
    int64_t value = finding->worst.value;
    if (!finding->observations || finding->worst.is_unknown)
        return (struct words){"?"};
    const char *sign = value < 0 ? "-" : finding->rule->kind == RULE_GROWTH ? "+" : "";
    return with_words(sign,
                      in_distinct_unit(finding, value < 0 ? -(uint64_t)value : (uint64_t)value));
}

struct words finding_limit(const struct finding *finding)
{
    const struct rule *rule = finding->rule;
    if (rule->kind == RULE_PRESENT)
        return (struct words){"at least 1"};
    if (rule->kind == RULE_ABSENT || (rule->kind == RULE_LEAKS && !rule->limit))
        return (struct words){"none allowed"};
    bool least = rule->kind == RULE_AT_LEAST || rule->kind == RULE_OCCURS;
    return with_words(least ? "at least " : "at most ", in_distinct_unit(finding, rule->limit));
}

size_t judgement_count(const struct judgement *judgement, enum verdict verdict)
{
    size_t count = 0;
    ARRAY_EACH (finding, &judgement->findings)
        count += finding->worst.verdict == verdict;
    return count;
}

char *judgement_summary(const struct judgement *judgement)
{
    struct words rules = human_many(judgement->findings.count, "rule");
    size_t open = judgement_count(judgement, VERDICT_NONE);
    if (judgement->verdict == VERDICT_HOLDS)
        return format_string("Passed: %s held.", rules.text);
    if (judgement->verdict == VERDICT_NONE && !open)
        return format_string("No verdict.");
    if (judgement->verdict == VERDICT_NONE)
        return format_string("No verdict on %zu of %s.", open, rules.text);
    AUTO_FREE char *others = format_string(", and no verdict on %zu", open);
    return format_string("Failed: %zu of %s broken%s.", judgement_count(judgement, VERDICT_BROKEN),
                         rules.text, open ? others : "");
}

finding_list findings_worst_first(const struct judgement *judgement)
{
    finding_list list = {0};
    for (int verdict = VERDICT_BROKEN; verdict >= VERDICT_HOLDS; verdict--)
        for (int lacks = false; lacks <= true; lacks++)
            ARRAY_EACH (finding, &judgement->findings)
                if ((int)finding->worst.verdict == verdict && finding->only_lacks_evidence == lacks)
                    array_push(&list, finding);
    return list;
}

void verdict_text(struct terminal *terminal, const struct judgement *judgement)
{
    static const enum style styles[] = {STYLE_GOOD, STYLE_WARNING, STYLE_BAD};
    static const char *const marks[] = {"pass", "NO VERDICT", "FAIL"};
    AUTO_FREE char *summary = judgement_summary(judgement);
    terminal_line(terminal, styles[judgement->verdict], "%s", summary);
    struct table table = {.alignments = "lrll"};
    size_t unlisted = 0;
    ARRAY_EACH (finding, &judgement->findings) {
        if (judgement->findings.count > RULES_LISTED_MAX && !finding_has_details(finding)) {
            unlisted++;
            continue;
        }
        AUTO_FREE char *rule = rule_describe(finding->rule);
        enum verdict verdict = finding->worst.verdict;
        TABLE_ROW(&table, verdict ? styles[verdict] : STYLE_PLAIN, marks[verdict],
                  finding_figure(finding).text, finding_limit(finding).text, rule);
    }
    table_print(&table, terminal);
    if (unlisted && unlisted < judgement->findings.count)
        terminal_line(terminal, STYLE_FAINT, "  and %s that %s; --json has all",
                      human_many(unlisted, "rule").text,
                      judgement->missing.count ? "would hold" : "held");
    print_alerts(terminal, judgement);
    print_notes(terminal, judgement);

    struct details details = {terminal, .judgement = judgement};
    finding_list findings = findings_worst_first(judgement);
    ARRAY_EACH (finding, &findings) {
        if (!finding_has_details(*finding))
            continue;
        AUTO_FREE char *rule = rule_describe((*finding)->rule);
        terminal_heading(terminal, "%s: %s", marks[(*finding)->worst.verdict], rule);
        print_details(&details, *finding);
    }
    array_free(&findings);
    map_free(&details.shown);
}
