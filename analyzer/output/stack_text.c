#include "output/stack_text.h"

#include "base/short_name.h"
#include "base/text.h"
#include "format/hash.h"
#include "model/user_frame.h"

enum {
    CALLEE_COLUMNS = 15,
    SEVERAL_CALLEES = 1 /* in place of a hash */
};

static void add_frame(struct table *table, size_t column, bool is_first, const char *text)
{
    if (!is_first) {
        TABLE_ROW(table, STYLE_FAINT, NULL);
        for (size_t i = 0; i < column; i++)
            TABLE_CELLS(table, "");
    }
    table_cell(table, "%s%s", is_first ? "" : "  ", text);
}

/* The library function that the user's frame calls, as briefly as `columns` ask; or null. */
static char *describe_callee(const struct stacks *stacks, uint32_t stack, size_t columns)
{
    struct stack_cursor cursor = {stacks, .stack = stack};
    struct source_frame frame = {0}, inner;
    for (size_t left = user_frame(stacks, stack).index; left; left--) {
        bool is_folded = role_is_folded(role_at(cursor));
        stack_next(&cursor, &inner);
        frame = is_folded ? frame : inner;
    }
    if (!frame.location.function)
        return NULL;
    AUTO_FREE char *bare = bare_function_name(frame.location.function);
    AUTO_FREE char *fitted = fit_names(bare, columns);
    return format_string("%s", fitted + (starts_with(fitted, "…::") ? strlen("…::") : 0));
}

void site_lines_add(struct site_lines *lines, const struct run *run, uint32_t stack)
{
    AUTO_FREE char *callee = describe_callee(&run->stacks, stack, CALLEE_COLUMNS);
    uint32_t hash = (callee ? hash_text(0, callee) : 0) | 2;
    uint32_t *known = map_slot(&lines->callees, user_frame_key(&run->stacks, stack));
    *known = !*known || *known == hash ? hash : SEVERAL_CALLEES;
}

static void add_stack(struct table *table, const struct stacks *stacks, uint32_t stack,
                      size_t depth, bool names_callee)
{
    size_t column = array_last(&table->rows)->cells.count, shown = 0;
    struct user_frame user = user_frame(stacks, stack);
    struct stack_cursor next = depth ? user.cursor : (struct stack_cursor){stacks, .stack = stack};
    struct source_frame frame;
    for (struct stack_cursor at = next; stack_next(&next, &frame); at = next) {
        enum code_role role = role_at(at);
        if (depth && shown && role == ROLE_STARTUP)
            return;
        if (depth ? role < user.role && role != ROLE_WRAPPER
                  : stack_folds(stacks, stack) && role_is_folded(role))
            continue;
        const char *function = frame.location.function;
        AUTO_FREE char *callee =
            depth && !shown && (names_callee || !function)
                ? describe_callee(stacks, stack, CALLEE_COLUMNS * (function ? 1 : 3))
                : NULL;
        AUTO_FREE char *own = describe_frame(&frame);
        AUTO_FREE char *text = format_string("%s%s%s", own, callee ? ", via " : "", callee ?: "");
        add_frame(table, column, !shown++, text);
        if (depth && (shown == depth ||
                      (function && strcmp(function, "main") == 0 && !frame_is_script(&frame))))
            return;
    }
    if (!shown || next.stack == STACK_TRUNCATED)
        add_frame(table, column, !shown, TRUNCATED_STACK);
}

void table_stack(struct table *table, const struct run *run, uint32_t stack, size_t depth)
{
    add_stack(table, &run->stacks, stack, depth, false);
}

uint64_t stack_text_key(const struct run *run, uint32_t stack, size_t depth)
{
    struct table table = {0};
    TABLE_ROW(&table, STYLE_PLAIN, NULL);
    table_stack(&table, run, stack, depth);
    uint64_t key = 0;
    ARRAY_EACH (row, &table.rows)
        key = hash_text(key, *array_last(&row->cells));
    table_free(&table);
    return key;
}

void table_site(struct table *table, const struct run *run, uint32_t stack, size_t depth,
                const struct site_lines *lines)
{
    uint32_t callees = map_get(&lines->callees, user_frame_key(&run->stacks, stack));
    add_stack(table, &run->stacks, stack, depth, callees == SEVERAL_CALLEES);
}
