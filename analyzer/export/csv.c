/* A row for each block, written when it is freed or its process ends. */
#include <inttypes.h>

#include "base/text.h"
#include "export/export.h"
#include "heap/address_table.h"
#include "model/user_frame.h"

#define HEADER \
    "pid,process,thread,size,phase,owner,last_owner,site,function,file,line,allocated_ns,freed_" \
    "ns"

/* What is kept of a live block until its row is written. */
struct row {
    uint64_t address, time_ns, size;
    struct origin origin;
    const char *last_owner;
    uint32_t tid;
};

struct process_rows {
    bool wanted;
    ADDRESS_TABLE(struct row) live;
};

/* Cells as they are written, since the same few fill millions of rows. */
struct cells {
    struct names texts;
    struct map by_name, by_function;
    ARRAY(uint32_t) by_stack;
    char *last; /* the cells that end every row */
};

/* A spreadsheet runs a cell that starts like a formula, quoted or not. */
static char *quote(const char *text)
{
    AUTO_FREE char *safe = text_for_terminal(text, 0);
    char *cell = allocate(2 * strlen(safe) + sizeof "\"'\"", 1);
    char first = safe[strspn(safe, " ")],
         *out = stpcpy(cell, first && strchr("=+-@", first) ? "\"'" : "\"");
    for (const char *next = safe; *next; next++)
        out = mempcpy(out, *next == '"' ? "\"\"" : next, *next == '"' ? 2 : 1);
    *out = '"';
    return cell;
}

static const char *name_cell(struct cells *cells, const char *name)
{
    uint32_t *number = map_slot(&cells->by_name, (uintptr_t)name);
    if (!*number) {
        AUTO_FREE char *cell = quote(name);
        *number = names_intern(&cells->texts, cell, strlen(cell));
    }
    return names_text(&cells->texts, *number);
}

static uint32_t function_cells(struct cells *cells, struct stack_cursor cursor)
{
    uint32_t *number =
        map_slot(&cells->by_function,
                 map_pair(cursor.stacks->nodes.items[cursor.stack].frame, cursor.location));
    if (!*number) {
        struct source_frame frame;
        stack_next(&cursor, &frame);
        AUTO_FREE char *name = frame_name(&frame);
        AUTO_FREE char *function = quote(name);
        AUTO_FREE char *file = quote(frame.location.file ?: "");
        AUTO_FREE char *text = format_string("%s,%s,%u", function, file, frame.location.line);
        *number = names_intern(&cells->texts, text, strlen(text));
    }
    return *number;
}

static const char *site_cells(struct cells *cells, const struct stacks *stacks, uint32_t stack)
{
    uint32_t *number = array_at(&cells->by_stack, stack);
    if (!*number)
        *number = function_cells(cells, user_frame(stacks, stack_or_unknown(stack)).cursor);
    return names_text(&cells->texts, *number);
}

static struct cells *start(struct export *export)
{
    if (export->collected)
        return export->collected;
    struct cells *cells = export->collected = allocate(1, sizeof *cells);
    struct path_labels labels = path_labels_of(export->run);
    cells->last = format_string("%s", "");
    fputs(HEADER, export->out);
    ARRAY_EACH (label, &labels) {
        AUTO_FREE char *before = cells->last;
        cells->last = format_string("%s,%s", before, name_cell(cells, label->value));
        fprintf(export->out, ",%s", name_cell(cells, label->key));
    }
    fputc('\n', export->out);
    return cells;
}

static void put_row(struct export *export, const struct replay_event *event, const struct row *row)
{
    struct cells *cells = start(export);
    fprintf(export->out, "%u,%s,%u,%" PRIu64 ",%s,%s,%s,%u,%s,%" PRIu64, event->process->facts.pid,
            name_cell(cells, process_name(event->process)), row->tid, row->size,
            name_cell(cells, row->origin.phase ?: NO_PHASE), name_cell(cells, row->origin.owner),
            name_cell(cells, row->last_owner), row->origin.stack,
            site_cells(cells, &export->run->stacks, row->origin.stack), row->time_ns);
    if (event->kind == EVENT_FREED)
        fprintf(export->out, ",%" PRIu64 "%s\n", event->time_ns, cells->last);
    else
        fprintf(export->out, ",%s\n", cells->last);
}

static void on_event(void *context, const struct replay_event *event)
{
    struct export *export = context;
    const filter *scope = &export->scope;
    struct process_rows *rows = *event->state;
    if (event->kind == EVENT_ALLOCATED && !rows) {
        rows = *event->state = allocate(1, sizeof *rows);
        rows->wanted = filter_takes_process(scope, event->process);
    }
    if (!rows)
        return;
    bool changes = event->kind == EVENT_FREED || event->kind == EVENT_GAINED;
    struct row *row = changes ? address_table_find(&rows->live, event->address) : NULL;
    if (row)
        row->last_owner = event->origin.owner;
    if (event->kind == EVENT_ENDED) {
        ARRAY_EACH (unfreed, &rows->live.list)
            if (unfreed->address)
                put_row(export, event, unfreed);
        address_table_free(&rows->live);
        free(rows);
    } else if (event->kind == EVENT_ALLOCATED && rows->wanted &&
               filter_takes_owner(scope, event->origin.owner) &&
               filter_takes_moment(scope, export->run, event->origin.phase)) {
        address_table_put(&rows->live, {event->address, event->time_ns, event->amount.bytes,
                                        event->origin, event->origin.owner, event->tid});
    } else if (event->kind == EVENT_FREED && row) {
        put_row(export, event, row);
        address_table_remove(&rows->live, row);
    }
}

static bool finish(struct export *export)
{
    struct cells *cells = start(export);
    names_free(&cells->texts);
    map_free(&cells->by_name);
    map_free(&cells->by_function);
    array_free(&cells->by_stack);
    free(cells->last);
    free(cells);
    return true;
}

const struct export_format csv_format = {"csv", .on_event = on_event, .finish = finish};
