/* Markdown for a CI job's summary. Whatever comes from a trace is code, so that no name can be a
 * link, a mention or markup. */
#include "base/text.h"
#include "output/verdict.h"

enum {
    FILE_BYTES_MAX = 1 << 20, /* GitHub drops a larger summary whole */
    SPARE_BYTES = 1024,       /* for the headings, and to say what is left out */
    EXPLAINED_MAX = 20,
    DEPTH = 4
};

#define TABLE_HEAD "| | rule | figure | limit |\n|---|---|---:|---|\n"

static const char *const marks[] = {"pass", "**no verdict**", "**FAIL**"};

/* The page is written in pieces, the most important first, for as long as they fit. */
struct page {
    FILE *out;
    size_t room;
    char *piece;
    size_t piece_size;
};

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

static FILE *piece_begin(struct page *page)
{
    return must_exist(open_memstream(&page->piece, &page->piece_size));
}

/* Returns whether it fitted. */
static bool piece_end(struct page *page, FILE *piece)
{
    fclose(piece);
    bool fits = page->piece_size <= page->room;
    if (fits) {
        fputs(page->piece, page->out);
        page->room -= page->piece_size;
    }
    free(page->piece);
    return fits;
}

static void put_left_out(const struct page *page, size_t count, const char *noun)
{
    if (count)
        fprintf(page->out, "And %s, which `--junit` and `--json` have.\n\n",
                human_many(count, noun).text);
}

/* It leaves half of the room for what follows. */
static void put_table(struct page *page, const struct finding *const *findings, size_t count)
{
    size_t done = 0, kept = page->room / 2;
    if (!count)
        return;
    fputs(TABLE_HEAD, page->out);
    for (page->room -= kept; done < count; done++) {
        const struct finding *finding = findings[done];
        AUTO_FREE char *rule = rule_describe(finding->rule);
        FILE *row = piece_begin(page);
        fprintf(row, "| %s | ", marks[finding->worst.verdict]);
        put_code(row, rule, true);
        fprintf(row, " | %s | %s |\n", finding_figure(finding).text, finding_limit(finding).text);
        if (!piece_end(page, row))
            break;
    }
    page->room += kept;
    fputc('\n', page->out);
    put_left_out(page, count - done, "more rule");
}

static void put_details(struct page *page, const struct judgement *judgement,
                        const struct finding *const *findings, size_t count)
{
    struct details details = {.judgement = judgement, .is_brief = true};
    size_t done = 0;
    for (bool fits = true; fits && done < MIN(count, EXPLAINED_MAX); done += fits) {
        AUTO_FREE char *rule = rule_describe(findings[done]->rule), *lines = NULL;
        size_t size;
        struct terminal terminal = terminal_in_memory(&lines, &size, DEPTH);
        details.terminal = &terminal;
        print_details(&details, findings[done]);
        fclose(terminal.out);

        FILE *piece = piece_begin(page);
        fprintf(piece, "%s ", marks[findings[done]->worst.verdict]);
        put_code(piece, rule, false);
        fputc('\n', piece);
        put_block(piece, lines);
        fits = piece_end(page, piece);
    }
    map_free(&details.shown);
    put_left_out(page, count - done, "more cause");
}

/* With a `summary`, the lines are folded under it. */
static void put_remarks(struct page *page, const struct judgement *judgement,
                        void (*print)(struct terminal *, const struct judgement *),
                        const char *summary)
{
    AUTO_FREE char *lines = NULL;
    size_t size;
    struct terminal terminal = terminal_in_memory(&lines, &size, DEPTH);
    print(&terminal, judgement);
    fclose(terminal.out);
    if (!size)
        return;
    FILE *piece = piece_begin(page);
    if (summary)
        fprintf(piece, "<details><summary>%s</summary>\n\n", summary);
    put_block(piece, lines);
    if (summary)
        fputs("</details>\n\n", piece);
    if (!piece_end(page, piece))
        fputs("Some remarks are too long for this page. `--json` has them.\n\n", page->out);
}

void verdict_markdown(FILE *out, const struct judgement *judgement, size_t used)
{
    /* Other checks may append to the file too, so each takes at most half of what is left. */
    size_t half = (FILE_BYTES_MAX - MIN(used, FILE_BYTES_MAX)) / 2;
    struct page page = {out, .room = half - MIN(half, SPARE_BYTES)};
    AUTO_FREE char *summary = judgement_summary(judgement);
    fprintf(out, "### heapsake check\n\n%s\n\n", summary);
    if (!page.room)
        return;

    finding_list findings = findings_worst_first(judgement);
    size_t explained = 0;
    while (explained < findings.count && finding_has_details(findings.items[explained]))
        explained++;
    put_table(&page, findings.items, explained);
    put_details(&page, judgement, findings.items, explained);
    put_remarks(&page, judgement, print_alerts, NULL);
    put_remarks(&page, judgement, print_notes, "What was not counted");
    if (explained < findings.count) {
        fprintf(out, "<details><summary>%s %s</summary>\n\n",
                human_many(findings.count - explained, "rule").text,
                judgement->missing.count ? "would hold, but for the missing evidence" : "held");
        put_table(&page, findings.items + explained, findings.count - explained);
        fputs("</details>\n\n", out);
    }
    array_free(&findings);
}
