/* What `diff` prints. */
#include "output/chain_words.h"
#include "output/heap_text.h"
#include "output/holder_words.h"

static void start_row(struct table *table, enum style style, struct amount amount)
{
    TABLE_ROW(table, style, human_bytes(amount.bytes).text,
              human_many(amount.blocks, "block").text);
}

/* `listed` is what the table's rows add up to. */
static void print_table(struct terminal *terminal, struct table *table, const struct block_set *set,
                        struct amount listed)
{
    table_print(table, terminal);
    struct amount rest = amount_less(set->amount, listed);
    if (rest.blocks)
        terminal_line(terminal, STYLE_FAINT, "  and %s more; --top 0 shows all",
                      describe_amount(rest).text);
}

static void add_member(struct table *table, const struct run *run, const struct member_share *share,
                       bool is_inner)
{
    const struct member_name *name = &share->member;
    AUTO_FREE char *member = describe_member(run, name);
    /* A variable as a whole is described with its type already. */
    bool is_variable = !name->owner && !(name->path && *name->path) && name->holder.type;
    AUTO_FREE char *type = name->container && !is_variable ? describe_type(name->container) : NULL;
    start_row(table, is_inner ? STYLE_FAINT : STYLE_PLAIN, share->amount);
    table_cell(table, "%s%s%s%s", is_inner ? "  of which in " : "", member, type ? "  " : "",
               type ?: "");
}

static bool names_a_member(const struct block_set *set)
{
    ARRAY_EACH (share, &set->members)
        if (share->member.owner || share->member.path || share->inner.count)
            return true;
    return false;
}

static void print_members(struct terminal *terminal, const struct run *run, const char *title,
                          const struct block_set *set)
{
    if (!names_a_member(set))
        return;
    struct table table = {.alignments = "rrl"};
    terminal_heading(terminal, "%s, by member", title);
    struct amount listed = {0};
    ARRAY_EACH (share, &set->members) {
        amount_add(&listed, share->amount);
        add_member(&table, run, share, false);
        ARRAY_EACH (inner, &share->inner)
            add_member(&table, run, inner, true);
    }
    print_table(terminal, &table, set, listed);
}

static void print_types(struct terminal *terminal, const char *title, const struct block_set *set)
{
    if (!set->types.count || (set->types.count == 1 && !set->types.items->name))
        return;
    struct table table = {.alignments = "rrl"};
    terminal_heading(terminal, "%s, by type", title);
    struct amount listed = {0};
    ARRAY_EACH (share, &set->types) {
        amount_add(&listed, share->amount);
        AUTO_FREE char *type = describe_type(share->name);
        start_row(&table, STYLE_PLAIN, share->amount);
        TABLE_CELLS(&table, type);
    }
    print_table(terminal, &table, set, listed);
}

static void print_set(struct terminal *terminal, const struct run *run, const char *title,
                      const struct block_set *set)
{
    if (!set->amount.blocks)
        return;
    print_members(terminal, run, title, set);
    print_types(terminal, title, set);

    struct table table = {.alignments = "rrl"};
    terminal_heading(terminal, "%s, by holder", title);
    ARRAY_EACH (share, &set->holders) {
        AUTO_FREE char *holder = describe_holder(run, &share->holder);
        start_row(&table, STYLE_PLAIN, share->amount);
        TABLE_CELLS(&table, holder);
    }
    table_print(&table, terminal);

    table.alignments = "rrrl";
    terminal_heading(terminal, "%s, by call site", title);
    TABLE_ROW(&table, STYLE_FAINT, "bytes", "blocks", "largest", "allocated by");
    ARRAY_EACH (share, &set->sites) {
        TABLE_ROW(&table, STYLE_PLAIN, human_bytes(share->amount.bytes).text,
                  human_count(share->amount.blocks).text, human_bytes(share->largest).text);
        table_stack(&table, run, share->stack, terminal->depth);
    }
    table_print(&table, terminal);
}

void print_difference(struct terminal *terminal, const struct run *run,
                      const struct process *process, const struct checkpoint *checkpoint)
{
    const struct difference *difference = &checkpoint->difference;
    const struct checkpoint *earlier = &process->checkpoints.items[difference->since - 1];
    AUTO_FREE char *from = describe_checkpoint(process, earlier);
    AUTO_FREE char *to = describe_checkpoint(process, checkpoint);
    terminal_heading(terminal, "From %s to %s, the heap went from %s to %s.", from, to,
                     human_bytes(earlier->live.bytes).text,
                     human_bytes(checkpoint->live.bytes).text);
    struct table table = {.alignments = "l"};
    TABLE_ROW(&table, STYLE_PLAIN, "new, and still live",
              describe_amount(difference->added.amount).text);
    TABLE_ROW(&table, STYLE_PLAIN, "survived", describe_amount(difference->survivors.amount).text);
    TABLE_ROW(&table, STYLE_PLAIN, "freed",
              describe_amount(amount_less(earlier->live, difference->survivors.amount)).text);
    table_print(&table, terminal);
    print_blind_spots(terminal, process, checkpoint);
    print_set(terminal, run, "New", &difference->added);
    print_set(terminal, run, "Survivors", &difference->survivors);
}
