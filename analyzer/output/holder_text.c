/* The report's tables of one checkpoint's types, and of what holds the most at it. */
#include "output/heap_text.h"
#include "output/holder_words.h"

static void print_types(struct terminal *terminal, const struct run *run,
                        const struct checkpoint *checkpoint, const char *name)
{
    AUTO_FREE char *share = describe_typed_share(checkpoint);
    AUTO_FREE char *reason = describe_untyped(run, checkpoint);
    if (!checkpoint->type_count && !reason)
        return;
    terminal_heading(terminal, "Types at %s: %s", name, share);
    if (checkpoint->type_count) {
        struct table table = {.alignments = "rrrl"};
        size_t left = checkpoint->type_count;
        TABLE_ROW(&table, STYLE_FAINT, "bytes", "blocks", "retains", "type");
        ARRAY_EACH (row, &checkpoint->types) {
            AUTO_FREE char *type = describe_type(row->name);
            TABLE_ROW(&table, STYLE_PLAIN, human_bytes(row->amount.bytes).text,
                      human_count(row->amount.blocks).text, human_bytes(row->retained_bytes).text,
                      type);
            left -= row->name != NULL;
        }
        table_print(&table, terminal);
        terminal_left_out(terminal, left, "more type");
    }
    if (reason)
        terminal_line(terminal, STYLE_WARNING, "  Note: %s.", reason);
}

static void start_row(struct table *table, const struct dominator *entry)
{
    TABLE_ROW(table, STYLE_PLAIN, human_bytes(entry->dominated.bytes).text,
              human_count(entry->dominated.blocks).text);
}

static void add_blocks(struct table *table, const struct run *run, const struct dominator *entry,
                       unsigned depth)
{
    AUTO_FREE char *member = describe_entry_member(run, entry);
    AUTO_FREE char *blocks = describe_entry_blocks(entry);
    AUTO_FREE char *site = entry->has_origin ? describe_site(run, entry->origin.stack) : NULL;
    start_row(table, entry);
    table_cell(table, "%*s%s%s%s%s%s", 2 * (int)depth, "", member ?: "", member ? "  " : "", blocks,
               site ? " from " : "", site ?: "");
}

static void add_entries(struct table *table, const struct run *run, const dominator_list *entries)
{
    /* Blocks at the top of the tree get a row above them, which says that roots share them. */
    bool is_shared = false;
    ARRAY_EACH (entry, entries) {
        if (!entry->depth) {
            AUTO_FREE char *root = describe_entry_root(run, entry);
            is_shared = entry->own.blocks;
            start_row(table, entry);
            TABLE_CELLS(table, root);
        }
        if (entry->own.blocks)
            add_blocks(table, run, entry, entry->depth + is_shared);
    }
}

/* The table of named roots says as much, if those hold nearly everything and no member is known. */
static bool repeats_named_roots(const struct checkpoint *checkpoint)
{
    ARRAY_EACH (entry, &checkpoint->holders)
        if (entry->member.owner)
            return false;
    uint64_t named = 0;
    ARRAY_EACH (root, &checkpoint->roots)
        named += root->total.exclusive.bytes;
    return named > checkpoint->live.bytes - checkpoint->live.bytes / 10;
}

void print_holders(struct terminal *terminal, const struct run *run, const struct process *process,
                   const struct checkpoint *checkpoint, bool was_asked)
{
    AUTO_FREE char *name = describe_checkpoint(process, checkpoint);
    bool repeats = !was_asked && repeats_named_roots(checkpoint);
    if (!repeats || checkpoint->type_count != 1)
        print_types(terminal, run, checkpoint, name);
    if (repeats || !checkpoint->holders.count)
        return;
    terminal_heading(terminal, "What holds the most at %s", name);
    struct table table = {.alignments = "rrl"};
    TABLE_ROW(&table, STYLE_FAINT, "retains", "blocks", "holder");
    add_entries(&table, run, &checkpoint->holders);
    table_print(&table, terminal);
}
