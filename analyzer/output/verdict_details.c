/* Says where a rule is broken, and what is to blame. */
#include "base/short_name.h"
#include "output/chain_text.h"
#include "output/heap_text.h"
#include "output/verdict.h"

enum {
    CASES_NAMED_MAX = 20,
    MINOR_SITE_PERCENT = 5 /* of the largest */
};

static void print_where(struct terminal *terminal, const struct finding *finding)
{
    const struct observation *worst = &finding->worst;
    AUTO_FREE char *checkpoint =
        worst->checkpoint ? describe_checkpoint(worst->process, worst->checkpoint) : NULL;
    AUTO_FREE char *where =
        !worst->phase
            ? format_string("%s%s", checkpoint ? ", at checkpoint " : "", checkpoint ?: "")
        : worst->phase->merged.count
            ? format_string(", in one of %s of %s that --max-size merged",
                            human_many(worst->phase->merged.count, "occurrence").text,
                            worst->phase->path)
        : worst->phase->is_case && worst->occurrence == 1
            ? format_string(", in case %s", worst->phase->path)
            : format_string(", in occurrence %s of %s", human_count(worst->occurrence).text,
                            worst->phase->path);
    bool is_per_iteration = worst->phase && finding->rule->figure->counted == COUNTS_EACH_ITERATION;
    terminal_line(terminal, STYLE_PLAIN, "  In %s (pid %u)%s%s%s.", process_name(worst->process),
                  worst->process->facts.pid, where, is_per_iteration ? ", over " : "",
                  is_per_iteration ? human_many(worst->phase->loop.iterations, "iteration").text
                                   : "");
}

/* Beside what a case adds, the framework has a few small blocks. But every leak matters. */
static size_t count_sites_to_show(const struct details *details, const struct finding *finding)
{
    const struct figure *figure = finding->rule->figure;
    const struct site_share *sites = finding->sites.items;
    size_t count = MIN(finding->sites.count, BLAMED_MAX);
    if (rule_counts_leaks(finding->rule) || !is_bytes_figure(figure->name) ||
        !(details->is_brief || figure->counted == COUNTS_ADDED_AT_PEAK))
        return count;
    while (sites[count - 1].amount.bytes < sites->amount.bytes / 100 * MINOR_SITE_PERCENT)
        count--;
    return count;
}

static void add_remark(struct table *table, const char *key, const char *value)
{
    TABLE_ROW(table, STYLE_FAINT, "", "");
    table_cell(table, "  %s: %s", key, value);
}

static void print_sites(struct details *details, const struct finding *finding, bool has_tree)
{
    struct table table = {.alignments = "rrl"};
    size_t shown = count_sites_to_show(details, finding), depth = details->terminal->depth;
    for (const struct site_share *site = finding->sites.items; site < finding->sites.items + shown;
         site++) {
        TABLE_ROW(&table, STYLE_PLAIN, human_bytes(site->amount.bytes).text,
                  human_many(site->amount.blocks, "block").text);
        uint32_t *first =
            map_slot(&details->shown, stack_text_key(details->judgement->run, site->stack, depth));
        uint32_t own = finding - details->judgement->findings.items + 1;
        bool is_repeat = *first && *first != own;
        *first = *first ?: own;
        table_stack(&table, details->judgement->run, site->stack, is_repeat ? 1 : depth);
        AUTO_FREE char *earlier =
            is_repeat && depth != 1
                ? rule_describe(details->judgement->findings.items[*first - 1].rule)
                : NULL;
        if (earlier)
            add_remark(&table, "stack as for", earlier);
        if (site->in_case && !finding->worst.phase)
            add_remark(&table, "case", site->in_case);
        AUTO_FREE char *type =
            site->type && !has_tree && !is_repeat ? short_type_name(site->type) : NULL;
        if (type)
            add_remark(&table, "type", type);
    }
    table_print(&table, details->terminal);
    terminal_more(details->terminal, finding->sites.count - shown, "more site");
}

/* Only one process's largest sites are shown, and they may not name every case. */
static void print_leaking_cases(struct terminal *terminal, const struct finding *finding)
{
    size_t count = finding->leaking_cases.names.count;
    AUTO_FREE char *names =
        count > 1 ? describe_cases(&finding->leaking_cases, CASES_NAMED_MAX) : NULL;
    if (names)
        terminal_line(terminal, STYLE_PLAIN, "  %s leaked: %s.", human_many(count, "case").text,
                      names);
}

void print_details(struct details *details, const struct finding *finding)
{
    struct terminal *terminal = details->terminal;
    const struct run *run = details->judgement->run;
    bool has_tree = finding->chains && !(details->is_brief && finding->rule->kind == RULE_LEAKS);
    const struct observation *worst = &finding->worst;
    if (worst->doubt)
        terminal_line(terminal, STYLE_PLAIN, "  No verdict: %s", worst->doubt);
    if (finding->observations && !(worst->doubt && worst->doubt == finding->unscanned))
        print_where(terminal, finding);
    if (finding->sites.count)
        print_sites(details, finding, has_tree);
    else if (finding->is_past_blame && worst->verdict == VERDICT_BROKEN)
        terminal_line(terminal, STYLE_FAINT,
                      "  So many rules are broken that its sites were not looked for.");
    print_leaking_cases(terminal, finding);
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
    if (has_tree && finding->chains->shapes && finding->sites.count)
        terminal_line(terminal, STYLE_PLAIN, "%s", "");
    if (has_tree)
        print_chains(&shallow, run, finding->chains);
}
