/* JUnit XML: a test case for each rule. A broken one is a failure, and one with no verdict is an
 * error, since a CI server counts a skipped test as a pass. */
#include "base/text.h"
#include "output/verdict.h"

/* The text is safe on a terminal, so it has no character that XML forbids. */
static void put_escaped(FILE *out, const char *text)
{
    for (; *text; text++) {
        if (strchr("<>&\"", *text))
            fprintf(out, "&#%d;", *text);
        else
            fputc(*text, out);
    }
}

static void put_attribute(FILE *out, const char *name, const char *value)
{
    AUTO_FREE char *safe = text_for_terminal(value, 0);
    fprintf(out, " %s=\"", name);
    put_escaped(out, safe);
    fputc('"', out);
}

static void put_case(FILE *out, const struct judgement *judgement, const struct finding *finding)
{
    AUTO_FREE char *rule = rule_describe(finding->rule);
    AUTO_FREE char *name = format_string("%s: %s", rule, finding_limit(finding).text);
    fputs("    <testcase classname=\"heapsake\"", out);
    put_attribute(out, "name", name);
    if (finding->worst.verdict == VERDICT_HOLDS) {
        fputs("/>\n", out);
        return;
    }
    const char *tag = finding->worst.verdict == VERDICT_BROKEN ? "failure" : "error";
    AUTO_FREE char *message =
        format_string("%s, with %s", finding_figure(finding).text, finding_limit(finding).text);
    AUTO_FREE char *details = finding_details(judgement, finding);
    fprintf(out, ">\n      <%s", tag);
    put_attribute(out, "message", finding->worst.doubt ?: message);
    fputc('>', out);
    put_escaped(out, details);
    fprintf(out, "</%s>\n    </testcase>\n", tag);
}

void verdict_junit(FILE *out, const struct judgement *judgement)
{
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
            "  <testsuite name=\"heapsake\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\">\n",
            judgement->findings.count, judgement_count(judgement, VERDICT_BROKEN),
            judgement_count(judgement, VERDICT_NONE));
    ARRAY_EACH (finding, &judgement->findings)
        put_case(out, judgement, finding);
    AUTO_FREE char *remarks = judgement_remarks(judgement);
    fputs("    <system-out>", out);
    put_escaped(out, remarks);
    fputs("</system-out>\n  </testsuite>\n</testsuites>\n", out);
}
