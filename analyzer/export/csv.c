/* A row for each block, written when it is freed or its process ends. */
#include <inttypes.h>

#include "base/text.h"
#include "export/export.h"
#include "heap/blocks.h"

#define HEADER \
    "pid,process,thread,size,phase,owner,last_owner,site,function,file,line,allocated_ns,freed_" \
    "ns\n"

struct birth {
    uint64_t time_ns, size;
    struct origin origin;
    const char *last_owner;
    uint32_t tid;
};

struct ledger {
    bool wanted;
    struct block_table index; /* a block's `size` is where its birth is */
    ARRAY(struct birth) births;
    ARRAY(size_t) vacant;
};

/* Cells as they are written, since the same few fill millions of rows. */
struct cells {
    struct names texts;
    struct map by_name, by_stack;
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

static const char *site_cells(struct cells *cells, const struct stacks *stacks, uint32_t stack)
{
    uint32_t *number = map_slot(&cells->by_stack, stack);
    if (!*number) {
        struct source_frame frame;
        stack_next(&(struct stack_cursor){stacks, .stack = stack_or_unknown(stack)}, &frame);
        AUTO_FREE char *name = frame_name(&frame);
        AUTO_FREE char *function = quote(name);
        AUTO_FREE char *file = quote(frame.location.file ?: "");
        AUTO_FREE char *text =
            format_string("%u,%s,%s,%u", stack, function, file, frame.location.line);
        *number = names_intern(&cells->texts, text, strlen(text));
    }
    return names_text(&cells->texts, *number);
}

static struct cells *start(struct export *export)
{
    if (!export->collected) {
        export->collected = allocate(1, sizeof(struct cells));
        fputs(HEADER, export->out);
    }
    return export->collected;
}

static void put_row(struct export *export, const struct replay_event *event,
                    const struct birth *birth)
{
    struct cells *cells = start(export);
    fprintf(export->out, "%u,%s,%u,%" PRIu64 ",%s,%s,%s,%s,%" PRIu64, event->process->facts.pid,
            name_cell(cells, process_name(event->process)), birth->tid, birth->size,
            name_cell(cells, birth->origin.phase ?: NO_PHASE),
            name_cell(cells, birth->origin.owner), name_cell(cells, birth->last_owner),
            site_cells(cells, &export->run->stacks, birth->origin.stack), birth->time_ns);
    if (event->kind == EVENT_FREED)
        fprintf(export->out, ",%" PRIu64 "\n", event->time_ns);
    else
        fputs(",\n", export->out);
}

static void note_birth(struct ledger *ledger, const struct replay_event *event)
{
    size_t place =
        ledger->vacant.count ? ledger->vacant.items[--ledger->vacant.count] : ledger->births.count;
    *array_at(&ledger->births, place) = (struct birth){
        event->time_ns, event->amount.bytes, event->origin, event->origin.owner, event->tid};
    blocks_put(&ledger->index, &(struct block){event->address, .size = place});
}

static void close_ledger(struct export *export, const struct replay_event *event,
                         struct ledger *ledger)
{
    ARRAY_EACH (birth, &ledger->births)
        if (birth->last_owner)
            put_row(export, event, birth);
    blocks_free(&ledger->index);
    array_free(&ledger->births);
    array_free(&ledger->vacant);
    free(ledger);
}

static void on_event(void *context, const struct replay_event *event)
{
    struct export *export = context;
    const struct selection *selection = &export->selection;
    struct ledger *ledger = *event->state;
    if (event->kind == EVENT_ALLOCATED && !ledger) {
        ledger = *event->state = allocate(1, sizeof *ledger);
        ledger->wanted = process_matches(event->process, selection->process);
    }
    if (!ledger)
        return;
    bool changes = event->kind == EVENT_FREED || event->kind == EVENT_GAINED;
    struct block *entry = changes ? blocks_find(&ledger->index, event->address) : NULL;
    if (entry)
        ledger->births.items[entry->size].last_owner = event->origin.owner;
    if (event->kind == EVENT_ENDED) {
        close_ledger(export, event, ledger);
    } else if (event->kind == EVENT_ALLOCATED && ledger->wanted &&
               selection_has_owner(selection, event->origin.owner) &&
               selection_is_open(selection, event->process)) {
        note_birth(ledger, event);
    } else if (event->kind == EVENT_FREED && entry) {
        put_row(export, event, &ledger->births.items[entry->size]);
        ledger->births.items[entry->size].last_owner = NULL;
        array_push(&ledger->vacant, entry->size);
        blocks_remove(&ledger->index, entry);
    }
}

static bool finish(struct export *export)
{
    struct cells *cells = start(export);
    names_free(&cells->texts);
    map_free(&cells->by_name);
    map_free(&cells->by_stack);
    free(cells);
    return true;
}

const struct export_format csv_format = {"csv", .on_event = on_event, .finish = finish};
