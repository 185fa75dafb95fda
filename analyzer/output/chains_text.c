#include "output/chains_text.h"

#include <inttypes.h>

static void add_pointer_cell(struct table *table, const struct chain *chain,
                             const struct step *step)
{
    enum holder_kind root = chain->root.kind;
    bool has_offset = step > chain->steps.items ||
                      (step->offset && (root == HOLDER_GLOBAL || root == HOLDER_MAPPING));
    AUTO_FREE char *from = has_offset ? format_string("+%" PRIu64 " ", step->offset) : NULL;
    table_cell(table, "%s→", from ?: "");
}

static void add_step(struct table *table, const struct terminal *terminal, const struct run *run,
                     const struct chain *chain, const struct step *step)
{
    if (step->skipped) {
        TABLE_ROW(table, STYLE_FAINT, "…");
        table_cell(table, "%s", human_many(step->skipped, "more block").text);
    }
    TABLE_ROW(table, STYLE_PLAIN, NULL);
    add_pointer_cell(table, chain, step);
    AUTO_FREE char *inside =
        step->interior ? format_string(" (at +%" PRIu64 ")", step->interior) : NULL;
    AUTO_FREE char *repeats =
        step->repeats > 1 ? format_string(" × %s", human_count(step->repeats).text) : NULL;
    table_cell(table, "%s B%s%s", human_count(step->size).text, inside ?: "", repeats ?: "");
    table_cell(table, "%s", step->origin.owner);
    table_cell(table, "%s", step->origin.inherited ? "(inherited)" : step->origin.phase ?: NO_PHASE);
    table_stack(table, run, step->origin.stack, terminal->depth);
}

void print_chain(struct terminal *terminal, const struct run *run, const struct chain *chain)
{
    AUTO_FREE char *root = describe_holder(run, &chain->root);
    terminal_line(terminal, STYLE_CHART, "  %s", root);
    ARRAY_EACH (holder, &chain->other_roots) {
        AUTO_FREE char *other = describe_holder(run, holder);
        terminal_line(terminal, STYLE_FAINT, "  and %s", other);
    }
    struct table table = {.alignments = "rl"};
    TABLE_ROW(&table, STYLE_FAINT, "pointer", "block", "owner", "phase", "allocated by");
    ARRAY_EACH (step, &chain->steps)
        add_step(&table, terminal, run, chain, step);
    table_print(&table, terminal);
}

void print_chains(struct terminal *terminal, const struct run *run, const struct chains *chains)
{
    struct amount shown = {0};
    ARRAY_EACH (chain, &chains->list) {
        AUTO_FREE char *lengths =
            chain->longest > chain->shortest
                ? format_string("; the longest passes %s", human_many(chain->longest, "block").text)
                : NULL;
        terminal_heading(terminal, "%s%s to %s%s:", human_many(chain->ends.blocks, "chain").text,
                         chain->ends.blocks > 1 ? " of this shape" : "",
                         human_bytes(chain->ends.bytes).text, lengths ?: "");
        print_chain(terminal, run, chain);
        amount_add(&shown, chain->ends);
    }
    if (chains->shapes > chains->list.count)
        terminal_heading(terminal, "Not shown: %s, to %s.",
                         human_many(chains->shapes - chains->list.count, "more shape").text,
                         describe_amount(amount_less(chains->ends, shown)).text);
}
