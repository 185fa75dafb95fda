#include "output/stack_text.h"

#include "model/user_frame.h"

static void add_frame(struct table *table, size_t column, bool is_first, const char *text)
{
    if (!is_first) {
        TABLE_ROW(table, STYLE_FAINT, NULL);
        for (size_t i = 0; i < column; i++)
            TABLE_CELLS(table, "");
    }
    table_cell(table, "%s%s", is_first ? "" : "  ", text);
}

void table_stack(struct table *table, const struct run *run, uint32_t stack, size_t depth)
{
    size_t column = array_last(&table->rows)->cells.count, shown = 0;
    struct user_frame user = user_frame(&run->stacks, stack);
    struct stack_cursor next = depth ? user.cursor
                                     : (struct stack_cursor){&run->stacks, .stack = stack};
    struct source_frame frame;
    for (struct stack_cursor at = next; stack_next(&next, &frame); at = next) {
        if (depth && role_at(at) < user.role && role_at(at) != ROLE_WRAPPER)
            continue;
        AUTO_FREE char *text = describe_frame(&frame);
        add_frame(table, column, !shown++, text);
        const char *function = frame.location.function;
        if (depth && (shown == depth || (function && strcmp(function, "main") == 0)))
            return;
    }
    if (!shown || next.stack == STACK_TRUNCATED)
        add_frame(table, column, !shown, TRUNCATED_STACK);
}
