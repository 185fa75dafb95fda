#include "base/short_name.h"
#include "output/chain_text.h"
#include "output/heap_text.h"
#include "output/verdict.h"

enum {
    DEPTH_IN_FILES = 6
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
                        value);
}

/* Gives the exact number where rounding would make the figure and its limit look equal. */
static struct words in_distinct_unit(const struct finding *finding, uint64_t value)
{
    const struct rule *rule = finding->rule;
    uint64_t figure = finding->worst.value;
    bool alike = figure != rule->limit &&
                 !strcmp(in_unit(rule, figure).text, in_unit(rule, rule->limit).text);
    bool timed = rule->figure && !is_bytes_figure(rule->figure->name);
    return alike ? human_many(value, timed ? "microsecond" : "byte") : in_unit(rule, value);
}

struct words finding_figure(const struct finding *finding)
{
    int64_t value = finding->worst.value;
    if (!finding->observations)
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

static void print_where(struct terminal *terminal, const struct observation *worst)
{
    AUTO_FREE char *checkpoint =
        worst->checkpoint ? describe_checkpoint(worst->process, worst->checkpoint) : NULL;
    AUTO_FREE char *where =
        worst->phase
            ? format_string(", in occurrence %s of %s", human_count(worst->occurrence).text,
                            worst->phase->path)
            : format_string("%s%s", checkpoint ? ", at checkpoint " : "", checkpoint ?: "");
    terminal_line(terminal, STYLE_PLAIN, "  In %s (pid %u)%s.", process_name(worst->process),
                  worst->process->facts.pid, where);
}

static void print_sites(struct terminal *terminal, const struct run *run,
                        const struct finding *finding)
{
    struct table table = {.alignments = "rrl"};
    size_t shown = MIN(finding->sites.count, BLAMED_MAX);
    for (const struct site_share *site = finding->sites.items; site < finding->sites.items + shown;
         site++) {
        TABLE_ROW(&table, STYLE_PLAIN, human_bytes(site->amount.bytes).text,
                  human_many(site->amount.blocks, "block").text);
        table_stack(&table, run, site->stack, terminal->depth);
        if (site->type && !finding->chains) {
            AUTO_FREE char *type = short_type_name(site->type);
            TABLE_ROW(&table, STYLE_FAINT, "", "");
            table_cell(&table, "  type: %s", type);
        }
    }
    table_print(&table, terminal);
    terminal_more(terminal, finding->sites.count - shown, "more site");
}

static void print_details(struct terminal *terminal, const struct run *run,
                          const struct finding *finding)
{
    const struct observation *worst = &finding->worst;
    if (worst->doubt)
        terminal_line(terminal, STYLE_PLAIN, "  No verdict: %s", worst->doubt);
    if (finding->observations && !(worst->doubt && worst->doubt == finding->unscanned))
        print_where(terminal, worst);
    if (finding->sites.count)
        print_sites(terminal, run, finding);
    const struct rule *rule = finding->rule;
    if (worst->verdict == VERDICT_BROKEN && rule->kind == RULE_ABSENT && !rule->root)
        print_hits_outside_heap(terminal, run, worst->sentinel, rule->places);
    if (worst->sentinel && rule->places & 1 << PLACE_RESIDUE)
        print_freed_sites(terminal, run, worst->sentinel);
    if (worst->verdict == VERDICT_BROKEN && rule->root && rule->kind == RULE_AT_MOST &&
        !finding->chains)
        terminal_line(terminal, STYLE_FAINT,
                      "  Check this rule alone, on a file, to see the chains from its root.");

    print_cycles(terminal, run, &finding->cycles, BLAMED_MAX);
    /* A stack for each step would bury the tree. */
    struct terminal shallow = *terminal;
    shallow.depth = MIN(terminal->depth, 1);
    if (finding->chains && finding->chains->shapes && finding->sites.count)
        terminal_line(terminal, STYLE_PLAIN, "%s", "");
    if (finding->chains)
        print_chains(&shallow, run, finding->chains);
}

static void print_suppression(struct terminal *terminal, const struct suppression_use *use)
{
    const struct suppression *suppression = use->suppression;
    AUTO_FREE char *pattern = suppression_describe(suppression);
    AUTO_FREE char *text =
        format_string("%s (%s%s%s)", pattern, suppression->source, suppression->reason ? ": " : "",
                      suppression->reason ?: "");
    if (!use->matched.blocks)
        terminal_line(terminal, STYLE_WARNING, "Unused suppression: %s", text);
    else if (suppression_over_cap(use))
        terminal_line(terminal, STYLE_BAD, "Not suppressed, as %s is over its cap of %s: %s",
                      human_many(use->matched.bytes, "byte").text,
                      human_count(suppression->max_bytes).text, text);
    else
        terminal_line(terminal, STYLE_FAINT, "Suppressed %s: %s",
                      describe_amount(use->matched).text, text);
}

static void print_remarks(struct terminal *terminal, const struct judgement *judgement)
{
    ARRAY_EACH (missing, &judgement->missing)
        terminal_line(terminal, STYLE_BAD, "Evidence is missing: %s.", *missing);
    ARRAY_EACH (warning, &judgement->warnings)
        terminal_line(terminal, STYLE_WARNING, "Warning: %s.", *warning);
    ARRAY_EACH (use, &judgement->suppressions)
        print_suppression(terminal, use);
}

char *finding_details(const struct judgement *judgement, const struct finding *finding)
{
    char *text;
    size_t size;
    struct terminal terminal = {must_exist(open_memstream(&text, &size)), .depth = DEPTH_IN_FILES};
    if (finding)
        print_details(&terminal, judgement->run, finding);
    else
        print_remarks(&terminal, judgement);
    fclose(terminal.out);
    return text;
}

char *judgement_remarks(const struct judgement *judgement)
{
    return finding_details(judgement, NULL);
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
    if (judgement->verdict == VERDICT_NONE)
        return format_string("No verdict on %zu of %s.", open, rules.text);
    AUTO_FREE char *others = format_string(", and no verdict on %zu", open);
    return format_string("Failed: %zu of %s broken%s.", judgement_count(judgement, VERDICT_BROKEN),
                         rules.text, open ? others : "");
}

void verdict_text(struct terminal *terminal, const struct judgement *judgement)
{
    static const enum style styles[] = {STYLE_GOOD, STYLE_WARNING, STYLE_BAD};
    static const char *const marks[] = {"pass", "NO VERDICT", "FAIL"};
    AUTO_FREE char *summary = judgement_summary(judgement);
    terminal_line(terminal, styles[judgement->verdict], "%s", summary);
    struct table table = {.alignments = "lrll"};
    ARRAY_EACH (finding, &judgement->findings) {
        AUTO_FREE char *rule = rule_describe(finding->rule);
        enum verdict verdict = finding->worst.verdict;
        TABLE_ROW(&table, verdict ? styles[verdict] : STYLE_PLAIN, marks[verdict],
                  finding_figure(finding).text, finding_limit(finding).text, rule);
    }
    table_print(&table, terminal);
    print_remarks(terminal, judgement);

    ARRAY_EACH (finding, &judgement->findings) {
        if (!finding->worst.verdict || finding->only_lacks_evidence)
            continue;
        AUTO_FREE char *rule = rule_describe(finding->rule);
        terminal_heading(terminal, "%s: %s", marks[finding->worst.verdict], rule);
        print_details(terminal, judgement->run, finding);
    }
}
