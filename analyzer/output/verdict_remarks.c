/* What a verdict says besides its rules. */
#include "output/heap_text.h"
#include "output/verdict.h"

enum {
    CASES_LISTED_MAX = 200,
    UNUSED_LISTED_MAX = 10,
    EXEMPTED_LISTED_MAX = 10
};

char *describe_cases(const struct case_list *list, size_t most)
{
    char *text;
    size_t size, shown = MIN(list->names.count, most);
    FILE *out = must_exist(open_memstream(&text, &size));
    for (size_t i = 0; i < shown; i++)
        fprintf(out, "%s%s", i ? ", " : "", list->names.items[i]);
    if (shown < list->names.count)
        fprintf(out, " and %s more", human_count(list->names.count - shown).text);
    fclose(out);
    return text;
}

static void list_cases(struct terminal *terminal, enum style style, const struct case_list *list,
                       const char *what)
{
    struct terminal whole_names = *terminal;
    whole_names.keeps_names = true;
    AUTO_FREE char *names = describe_cases(list, CASES_LISTED_MAX);
    if (list->names.count)
        terminal_line(&whole_names, style, "%s %s: %s.", human_many(list->names.count, "case").text,
                      what, names);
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

void print_alerts(struct terminal *terminal, const struct judgement *judgement)
{
    ARRAY_EACH (missing, &judgement->missing)
        terminal_line(terminal, STYLE_BAD, "Evidence is missing: %s.", *missing);
    ARRAY_EACH (warning, &judgement->warnings)
        terminal_line(terminal, STYLE_WARNING, "Warning: %s.", *warning);
    const struct case_list *fresh = &judgement->cases_without_budget;
    list_cases(terminal, STYLE_WARNING, fresh,
               fresh->names.count == 1 ? "has no budget" : "have no budget");
    if (fresh->names.count)
        terminal_line(terminal, STYLE_FAINT,
                      "  `heapsake policy --update FILE` adds new cases to a policy.");
    ARRAY_EACH (use, &judgement->suppressions)
        if (suppression_over_cap(use))
            print_suppression(terminal, use);
}

/* A library's file for valgrind has a hundred entries, of which a program needs few. */
static void print_suppressions(struct terminal *terminal, const struct judgement *judgement)
{
    size_t listed = 0, unlisted = 0;
    ARRAY_EACH (use, &judgement->suppressions) {
        if (!use->matched.blocks && case_was_left_out(judgement, use->suppression->in_case))
            continue;
        if (!use->matched.blocks && (use->suppression->frames || listed++ >= UNUSED_LISTED_MAX))
            unlisted++;
        else if (!suppression_over_cap(use))
            print_suppression(terminal, use);
    }
    if (unlisted)
        terminal_line(terminal, STYLE_FAINT, "Unused: %s%s, which --json lists.",
                      human_many(unlisted, listed ? "more suppression" : "suppression").text,
                      listed ? "" : " of valgrind's");
}

static void print_exempted(struct terminal *terminal, const struct judgement *judgement)
{
    static const char *const ways[] = {[EXEMPT_BLOCK] = "ignored by the program",
                                       [EXEMPT_SCOPE] = "allocated with leak checks disabled",
                                       [EXEMPT_REGION] = "held by a root region"};
    size_t shown = MIN(judgement->exempted.count, EXEMPTED_LISTED_MAX);
    for (size_t i = 0; i < shown; i++) {
        const struct exempted *exempted = &judgement->exempted.items[i];
        AUTO_FREE char *site = describe_site(judgement->run, exempted->stack);
        terminal_line(terminal, STYLE_FAINT, "Exempted %s, %s: %s",
                      describe_amount(exempted->amount).text, ways[exempted->how], site);
    }
    struct amount rest = {0};
    for (size_t i = shown; i < judgement->exempted.count; i++)
        amount_add(&rest, judgement->exempted.items[i].amount);
    if (rest.blocks)
        terminal_line(terminal, STYLE_FAINT, "Exempted %s at %s, which --json lists.",
                      describe_amount(rest).text,
                      human_many(judgement->exempted.count - shown, "more site").text);
}

void print_notes(struct terminal *terminal, const struct judgement *judgement)
{
    print_suppressions(terminal, judgement);
    print_exempted(terminal, judgement);
    if (!judgement->policy->is_single_case)
        list_cases(terminal, STYLE_FAINT, &judgement->cases_not_run, "did not run");
}
