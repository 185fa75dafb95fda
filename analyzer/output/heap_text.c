#include "output/heap_text.h"

#include <inttypes.h>

void table_stack(struct table *table, const struct run *run, uint32_t stack, size_t depth)
{
    size_t column = array_last(&table->rows)->cells.count, shown = 0;
    struct stack_cursor cursor = {&run->stacks, .stack = stack};
    if (depth)
        cursor = skip_container_code(cursor);
    for (bool more = true; more && (!depth || shown < depth); shown++) {
        struct source_frame frame;
        more = stack_next(&cursor, &frame);
        if (!more && shown && cursor.stack != STACK_TRUNCATED)
            break;
        if (shown) {
            TABLE_ROW(table, STYLE_FAINT, NULL);
            for (size_t i = 0; i < column; i++)
                TABLE_CELLS(table, "");
        }
        AUTO_FREE char *text = more ? describe_frame(&frame) : NULL;
        table_cell(table, "%s%s", shown ? "  " : "", text ?: TRUNCATED_STACK);
        more =
            more && !(depth && frame.location.function && !strcmp(frame.location.function, "main"));
    }
}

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

void print_gaps(struct terminal *terminal, const struct run *run)
{
    ARRAY_EACH (gap, &run->gaps)
        terminal_line(terminal, STYLE_BAD, "The trace is incomplete: %s.", *gap);
}

void print_process_title(struct terminal *terminal, const struct run *run,
                         const struct process *process)
{
    AUTO_FREE char *command = describe_command(process);
    if (run->processes.count > 1)
        terminal_heading(terminal, "%s  (pid %u)", command, process->facts.pid);
}
