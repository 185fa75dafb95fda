#include "output/chain_text.h"

#include <inttypes.h>

#include "output/chain_words.h"
#include "output/heap_text.h"

static void add_step(struct table *table, const struct terminal *terminal, const struct run *run,
                     const struct chain *chain, const struct step *step)
{
    if (step->skipped)
        TABLE_ROW(table, STYLE_FAINT, "…", human_many(step->skipped, "more block").text);
    AUTO_FREE char *offset = format_string("+%" PRIu64 " →", step->offset);
    AUTO_FREE char *block = describe_step(step);
    TABLE_ROW(table, STYLE_PLAIN, step_shows_offset(chain, step) ? offset : "→", block);
    const char *phase = step->origin.phase ? step->origin.phase : NO_PHASE;
    TABLE_CELLS(table, step->origin.owner, step->origin.inherited ? "(inherited)" : phase);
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
    ARRAY_EACH (chain, &chains->list) {
        AUTO_FREE char *title = describe_chain(chain);
        terminal_heading(terminal, "%s:", title);
        print_chain(terminal, run, chain);
    }
    AUTO_FREE char *left_out = describe_chains_left_out(chains);
    if (left_out)
        terminal_heading(terminal, "%s.", left_out);
}
