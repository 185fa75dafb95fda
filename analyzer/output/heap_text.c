#include "output/heap_text.h"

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
