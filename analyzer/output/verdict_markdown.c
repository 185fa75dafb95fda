/* Markdown for a CI job's summary. Whatever comes from a trace is code, so that no name can be a
 * link, a mention or markup. */
#include "base/text.h"
#include "output/verdict.h"

/* Backticks, more of them than the text has in a row. */
static void put_fence(FILE *out, const char *text, size_t least)
{
    for (; (text = strchr(text, '`')); text += strspn(text, "`"))
        least = MAX(least, strspn(text, "`") + 1);
    while (least--)
        fputc('`', out);
}

static void put_code(FILE *out, const char *text, bool in_table)
{
    AUTO_FREE char *safe = text_for_terminal(text, 0);
    put_fence(out, safe, 1);
    fputc(' ', out);
    for (const char *next = safe; *next; next++)
        fprintf(out, "%s%c", *next == '|' && in_table ? "\\" : "", *next);
    fputc(' ', out);
    put_fence(out, safe, 1);
}

static void put_block(FILE *out, const char *lines)
{
    put_fence(out, lines, 3);
    fprintf(out, "\n%s", lines);
    put_fence(out, lines, 3);
    fputs("\n\n", out);
}

void verdict_markdown(FILE *out, const struct judgement *judgement)
{
    static const char *const marks[] = {"pass", "**no verdict**", "**FAIL**"};
    AUTO_FREE char *summary = judgement_summary(judgement);
    fprintf(out, "### heapsake check\n\n%s\n\n| | rule | figure | limit |\n|---|---|---:|---|\n",
            summary);
    ARRAY_EACH (finding, &judgement->findings) {
        AUTO_FREE char *rule = rule_describe(finding->rule);
        fprintf(out, "| %s | ", marks[finding->worst.verdict]);
        put_code(out, rule, true);
        fprintf(out, " | %s | %s |\n", finding_figure(finding).text, finding_limit(finding).text);
    }
    fputc('\n', out);
    AUTO_FREE char *remarks = judgement_remarks(judgement);
    if (*remarks)
        put_block(out, remarks);

    ARRAY_EACH (finding, &judgement->findings) {
        if (!finding->worst.verdict || finding->only_lacks_evidence)
            continue;
        AUTO_FREE char *rule = rule_describe(finding->rule);
        AUTO_FREE char *details = finding_details(judgement, finding);
        fprintf(out, "%s ", marks[finding->worst.verdict]);
        put_code(out, rule, false);
        fputs("\n\n", out);
        put_block(out, details);
    }
}
