#include "output/chain_words.h"
#include "output/heap_text.h"
#include "output/holder_words.h"

enum {
    CHECKPOINTS_MAX = 12,
    SHARED_ROWS_MAX = 24, /* in the table of roots, or of sentinels; each checkpoint gets a part */
    ORIGINS_MAX = 4,
    SHARES_MAX = 3
};

typedef ARRAY(const struct checkpoint *) checkpoint_list;

struct view {
    struct terminal *terminal;
    const struct run *run;
    const struct process *process;
    checkpoint_list shown;
    bool all;
};

static void start_row(struct table *table, const struct view *view,
                      const struct checkpoint *checkpoint)
{
    AUTO_FREE char *name = describe_checkpoint(view->process, checkpoint);
    TABLE_ROW(table, STYLE_PLAIN, name);
}

static void print_overview(const struct view *view)
{
    struct table table = {.alignments = "lr"};
    terminal_heading(view->terminal, "Checkpoints");
    TABLE_ROW(&table, STYLE_FAINT, "", "live", "blocks", "new", "unreachable", "pause");
    ARRAY_EACH (item, &view->shown) {
        const struct checkpoint *checkpoint = *item;
        start_row(&table, view, checkpoint);
        TABLE_CELLS(&table, human_bytes(checkpoint->live.bytes).text,
                    human_count(checkpoint->live.blocks).text);
        if (checkpoint->error)
            continue;
        bool doubtful = checkpoint->unreachable.blocks && checkpoint_in_doubt(checkpoint);
        const struct difference *change = &checkpoint->difference;
        TABLE_CELLS(&table, change->since ? human_bytes(change->added.amount.bytes).text : "");
        table_cell(&table, "%s%s", human_bytes(checkpoint->unreachable.bytes).text,
                   doubtful ? " (doubtful)" : "");
        TABLE_CELLS(&table, human_time(checkpoint->pause_ns).text);
    }
    table_print(&table, view->terminal);
    terminal_left_out(view->terminal, view->process->checkpoints.count - view->shown.count,
                      "earlier checkpoint");
    ARRAY_EACH (checkpoint, &view->shown)
        print_blind_spots(view->terminal, view->process, *checkpoint);
}

/* Appends "NAME VALUE" to a list that has commas between its entries. */
static void append_entry(char **list, const char *name, struct words value)
{
    AUTO_FREE char *before = *list;
    *list = format_string("%s%s%s %s", before ?: "", before ? ", " : "", name, value.text);
}

static char *describe_shares(const root_shares *shares)
{
    char *text = NULL;
    for (size_t i = 0; i < MIN(shares->count, SHARES_MAX); i++)
        append_entry(&text, shares->items[i].name, human_bytes(shares->items[i].reachable.bytes));
    return text;
}

/* Whether a root or a sentinel is heavy enough to get one of its checkpoint's rows. If it is not,
 * `*hidden` goes up by one. */
#define IS_SHOWN(view, list, item, weight, hidden) \
    ({ \
        size_t ahead_ = 0, room_ = MAX(1, SHARED_ROWS_MAX / (view)->shown.count); \
        for (size_t i_ = 0; i_ < (list)->count && ahead_ < room_ && !(view)->all; i_++) { \
            __typeof__(item) other_ = &(list)->items[i_]; \
            ahead_ += (COMPARE(weight(other_), weight(item)) ?: COMPARE(item, other_)) > 0; \
        } \
        *(hidden) += ahead_ == room_; \
        ahead_ < room_; \
    })

static uint64_t root_weight(const struct root *root)
{
    return root->total.reachable.bytes;
}

static void print_roots(const struct view *view)
{
    struct table table = {.alignments = "llrrl"};
    TABLE_ROW(&table, STYLE_FAINT, "checkpoint", "root", "reachable", "exclusive",
              "reachable, by owner; by phase");
    size_t hidden = 0;
    ARRAY_EACH (checkpoint, &view->shown) {
        ARRAY_EACH (root, &(*checkpoint)->roots) {
            if ((*checkpoint)->error ||
                !IS_SHOWN(view, &(*checkpoint)->roots, root, root_weight, &hidden))
                continue;
            AUTO_FREE char *owners = describe_shares(&root->owners);
            AUTO_FREE char *phases = describe_shares(&root->phases);
            start_row(&table, view, *checkpoint);
            TABLE_CELLS(&table, root->total.name, human_bytes(root->total.reachable.bytes).text,
                        human_bytes(root->total.exclusive.bytes).text);
            if (root->lapsed)
                table_cell(&table, "(freed or withdrawn)");
            else
                table_cell(&table, "%s; %s", owners ?: "", phases ?: "");
        }
    }
    terminal_heading(view->terminal, "Roots");
    table_print(&table, view->terminal);
    terminal_left_out(view->terminal, hidden, "smaller row");
}

static void add_sentinel_row(struct table *table, const struct view *view,
                             const struct checkpoint *checkpoint, const struct sentinel *sentinel)
{
    start_row(table, view, checkpoint);
    TABLE_CELLS(table, sentinel->name);
    for (enum place place = 0; place < PLACES; place++)
        TABLE_CELLS(table, sentinel->hits[place] ? human_count(sentinel->hits[place]).text : "-");
    TABLE_CELLS(table, sentinel->hits[PLACE_LIVE] ? human_bytes(sentinel->live_bytes).text : "");
    AUTO_FREE char *under = NULL;
    for (size_t i = 0; i < sentinel->roots.count; i++)
        if (sentinel->roots.items[i].hits)
            append_entry(&under, checkpoint->roots.items[i].total.name,
                         human_count(sentinel->roots.items[i].hits));
    TABLE_CELLS(table, under ?: "");
}

/* Prints each sentinel's largest group of live hits, at the last checkpoint where it had any. */
static void print_hit_origins(const struct view *view)
{
    struct table table = {.alignments = "llrlll"};
    struct map done = {0};
    for (size_t i = view->shown.count; i--;) {
        ARRAY_EACH (sentinel, &view->shown.items[i]->sentinels) {
            if (!sentinel->hits[PLACE_LIVE] || (*map_slot(&done, (uintptr_t)sentinel->name))++)
                continue;
            if (done.count > ORIGINS_MAX && !view->all)
                continue;
            const struct hit_group *group = sentinel->groups.items;
            if (!table.rows.count)
                TABLE_ROW(&table, STYLE_FAINT, "checkpoint", "sentinel", "blocks", "owner", "phase",
                          "allocated by");
            start_row(&table, view, view->shown.items[i]);
            TABLE_CELLS(&table, sentinel->name);
            table_cell(&table, "%s × %s", human_count(group->blocks).text,
                       human_bytes(group->size).text);
            TABLE_CELLS(&table, group->origin.owner, group->origin.phase ?: NO_PHASE);
            table_stack(&table, view->run, group->origin.stack, MIN(view->terminal->depth, 2));
        }
    }
    if (table.rows.count)
        terminal_heading(view->terminal,
                         "Where they were last live; `heapsake why` shows what holds them");
    table_print(&table, view->terminal);
    if (done.count > ORIGINS_MAX && !view->all)
        terminal_left_out(view->terminal, done.count - ORIGINS_MAX, "more sentinel");
    map_free(&done);
}

static void print_advice(const struct view *view)
{
    const char *advice = NULL;
    ARRAY_EACH (checkpoint, &view->shown)
        ARRAY_EACH (sentinel, &(*checkpoint)->sentinels)
            advice = advice ?: sentinel->advice;
    if (advice)
        terminal_line(view->terminal, STYLE_WARNING, "  Note: %s.", advice);
}

static void print_sentinels(const struct view *view, bool has_roots)
{
    struct table table = {.alignments = "llrrrrrrl"};
    TABLE_ROW(&table, STYLE_FAINT, "checkpoint", "sentinel");
    for (enum place place = 0; place < PLACES; place++)
        TABLE_CELLS(&table, place_names[place]);
    TABLE_CELLS(&table, "live bytes", has_roots ? "under roots" : "");
    size_t hidden = 0;
    ARRAY_EACH (checkpoint, &view->shown)
        ARRAY_EACH (sentinel, &(*checkpoint)->sentinels)
            if (!(*checkpoint)->error &&
                IS_SHOWN(view, &(*checkpoint)->sentinels, sentinel, sentinel_held, &hidden))
                add_sentinel_row(&table, view, *checkpoint, sentinel);
    terminal_heading(view->terminal, "Sentinel hits");
    table_print(&table, view->terminal);
    terminal_left_out(view->terminal, hidden, "smaller row");
    print_advice(view);
    print_hit_origins(view);
}

void print_checkpoints(struct terminal *terminal, const struct run *run,
                       const struct process *process, const char *wanted, bool all)
{
    /* The report of a process that was cut short has begun with the holders at its last one. */
    const struct checkpoint *fullest = !wanted && process_was_cut_short(process)
                                           ? NULL
                                           : process_fullest_checkpoint(process, wanted);
    struct view view = {terminal, run, .process = process, .all = all};
    struct map occurrences = {0};
    bool has_roots = false, has_sentinels = false;
    ARRAY_EACH (checkpoint, &process->checkpoints)
        *map_slot(&occurrences, (uintptr_t)checkpoint->name) = checkpoint->occurrence;
    size_t left = occurrences.count;
    ARRAY_EACH (checkpoint, &process->checkpoints) {
        bool last = checkpoint->occurrence == map_get(&occurrences, (uintptr_t)checkpoint->name);
        if (all || (last && left-- <= CHECKPOINTS_MAX) || checkpoint == fullest)
            array_push(&view.shown, checkpoint);
        has_roots |= checkpoint->roots.count > 0;
        has_sentinels |= checkpoint->sentinels.count > 0;
    }
    map_free(&occurrences);
    if (!view.shown.count)
        return;

    print_overview(&view);
    if (has_roots)
        print_roots(&view);
    if (fullest)
        print_holders(terminal, run, process, fullest, all || wanted);
    if (has_sentinels)
        print_sentinels(&view, has_roots);
    array_free(&view.shown);
}

void print_blind_spots(struct terminal *terminal, const struct process *process,
                       const struct checkpoint *checkpoint)
{
    word_list warnings = describe_blind_spots(process, checkpoint);
    ARRAY_EACH (warning, &warnings)
        terminal_line(terminal, STYLE_WARNING, "Warning: %s.", *warning);
    word_list_free(&warnings);
}

void print_hits_outside_heap(struct terminal *terminal, const struct run *run,
                             const struct sentinel *sentinel, unsigned places)
{
    ARRAY_EACH (group, &sentinel->groups) {
        if (group->place == PLACE_LIVE || !(places >> group->place & 1))
            continue;
        AUTO_FREE char *hits = describe_hits_outside_heap(run, group);
        terminal_line(terminal, group->place == PLACE_RESIDUE ? STYLE_FAINT : STYLE_PLAIN, "  %s",
                      hits);
    }
}

void print_freed_sites(struct terminal *terminal, const struct run *run,
                       const struct sentinel *sentinel)
{
    if (!sentinel->freed_sites.count)
        return;
    struct table table = {.alignments = "rl"};
    terminal_line(terminal, STYLE_PLAIN, "  It was still in these blocks when they were freed:");
    TABLE_ROW(&table, STYLE_FAINT, "", "allocated by");
    ARRAY_EACH (site, &sentinel->freed_sites) {
        TABLE_ROW(&table, STYLE_PLAIN, human_many(site->hits, "hit").text);
        table_stack(&table, run, site->stack, terminal->depth);
    }
    table_print(&table, terminal);
}

static struct words blank_or(struct amount amount)
{
    return amount.blocks ? describe_amount(amount) : (struct words){""};
}

void print_leak_sites(struct terminal *terminal, const struct run *run, const struct leaks *leaks,
                      size_t top)
{
    struct table table = {.alignments = "rrl"};
    size_t shown = shown_of(leaks->sites.count, top);
    TABLE_ROW(&table, STYLE_FAINT, "direct", "indirect", "allocated by");
    for (const struct leak *leak = leaks->sites.items; leak < leaks->sites.items + shown; leak++) {
        TABLE_ROW(&table, STYLE_PLAIN, blank_or(leak->direct).text, blank_or(leak->indirect).text);
        table_stack(&table, run, leak->stack, terminal->depth);
        if (leak->type) {
            AUTO_FREE char *type = describe_type(leak->type);
            TABLE_ROW(&table, STYLE_PLAIN, "", "");
            table_cell(&table, "  type: %s", type);
        }
    }
    table_print(&table, terminal);
    terminal_more(terminal, leaks->sites.count - shown, "more site");
}
