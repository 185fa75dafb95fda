/* JUnit XML: a test case for each rule. A broken one is a failure, and one with no verdict is an
 * error, since a CI server counts a skipped test as a pass. */
#include "base/text.h"
#include "format/hash.h"
#include "output/verdict.h"

enum {
    DEPTH = 6
};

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

/* A server keeps a case's history by its name, so that has no limit in it. Two rules that would
 * share a name are numbered. */
static char *name_of(const struct rule *rule, struct map *seen)
{
    AUTO_FREE char *what = rule_describe(rule);
    AUTO_FREE char *name =
        format_string("%s%s", rule->kind == RULE_AT_LEAST ? "minimum of " : "", what);
    uint32_t count = ++*map_slot(seen, hash_text(0, name));
    return count > 1 ? format_string("%s (%u)", name, count) : format_string("%s", name);
}

/* A case may be read alone, so each has its stacks in full. With no finding, it is the remarks. */
static void put_lines(FILE *out, const struct judgement *judgement, const struct finding *finding)
{
    AUTO_FREE char *text = NULL;
    size_t size;
    struct terminal terminal = terminal_in_memory(&text, &size, DEPTH);
    struct details details = {&terminal, .judgement = judgement};
    if (finding) {
        print_details(&details, finding);
    } else {
        print_alerts(&terminal, judgement);
        print_notes(&terminal, judgement);
    }
    map_free(&details.shown);
    fclose(terminal.out);
    put_escaped(out, text);
}

static void put_case(FILE *out, const struct judgement *judgement, const struct finding *finding,
                     struct map *names)
{
    AUTO_FREE char *name = name_of(finding->rule, names);
    fputs("    <testcase classname=\"heapsake\"", out);
    put_attribute(out, "name", name);
    if (finding->worst.verdict == VERDICT_HOLDS) {
        fputs("/>\n", out);
        return;
    }
    const char *tag = finding->worst.verdict == VERDICT_BROKEN ? "failure" : "error";
    AUTO_FREE char *message =
        format_string("%s, with %s", finding_figure(finding).text, finding_limit(finding).text);
    fprintf(out, ">\n      <%s", tag);
    put_attribute(out, "message", finding->worst.doubt ?: message);
    fputc('>', out);
    put_lines(out, judgement, finding);
    fprintf(out, "</%s>\n    </testcase>\n", tag);
}

void verdict_junit(FILE *out, const struct judgement *judgement)
{
    /* If no case ran there may be no rule left to have no verdict, and an empty suite would pass.
     */
    bool is_empty = !judgement->findings.count && judgement->missing.count;
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
            "  <testsuite name=\"heapsake\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\">\n",
            judgement->findings.count + is_empty, judgement_count(judgement, VERDICT_BROKEN),
            judgement_count(judgement, VERDICT_NONE) + is_empty);
    CLEANUP(map_free) struct map names = {0};
    ARRAY_EACH (finding, &judgement->findings)
        put_case(out, judgement, finding, &names);
    if (is_empty) {
        fputs("    <testcase classname=\"heapsake\" name=\"evidence\"><error", out);
        put_attribute(out, "message", judgement->missing.items[0]);
        fputs("/></testcase>\n", out);
    }
    fputs("    <system-out>", out);
    put_lines(out, judgement, NULL);
    fputs("</system-out>\n  </testsuite>\n</testsuites>\n", out);
}
