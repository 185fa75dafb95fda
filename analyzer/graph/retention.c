/* Adds up the blocks of each type, and what they retain: themselves and all that is below them in
 * the tree. A block below several of one type, as in a list, counts once for it. */
#include "graph/findings.h"

enum {
    PREFETCH_DISTANCE = 16
};

/* Returns, for each number of a type, its row. Types with one name share a row. */
static uint32_t *make_rows(const struct graph *graph, type_shares *rows)
{
    uint32_t *row_of = allocate(typing_count(graph), sizeof *row_of);
    struct map index = {0};
    for (uint32_t number = 0; number < typing_count(graph); number++) {
        const char *name = typing_describe(graph, number).name;
        struct type_share *row = array_keyed(rows, &index, (uintptr_t)name);
        row->name = name;
        row_of[number] = row - rows->items;
    }
    map_free(&index);
    return row_of;
}

/* A node at its place in a preorder walk of the tree. */
struct entry {
    uint32_t row; /* NO_NODE for a holder */
    uint32_t end; /* the place after its subtree */
    uint64_t bytes;
};

static struct entry *list_in_preorder(const struct graph *graph, const struct dominator_tree *tree,
                                      const uint32_t *row_of)
{
    /* By rank: first how many nodes are below it, and then the place of its next child. */
    AUTO_FREE uint32_t *counts = allocate(tree->count, sizeof *counts);
    for (uint32_t rank = tree->count; --rank;)
        counts[tree->dominators[rank]] += counts[rank] + 1;

    struct entry *entries = allocate(tree->count, sizeof *entries);
    counts[0] = 1;
    for (uint32_t rank = 1; rank < tree->count; rank++) {
        uint32_t later = tree->nodes[MIN(rank + PREFETCH_DISTANCE, tree->count - 1)];
        if (later < graph->block_count) {
            __builtin_prefetch(&graph->blocks[later].size);
            __builtin_prefetch(&graph->type_of[later]);
        }
        uint32_t node = tree->nodes[rank], place = counts[tree->dominators[rank]];
        uint32_t end = counts[tree->dominators[rank]] = place + 1 + counts[rank];
        uint32_t row = node < graph->block_count ? row_of[typing_number(graph, node)] : NO_NODE;
        entries[place] = (struct entry){row, end, graph_amount(graph, node).bytes};
        counts[rank] = place + 1;
    }
    return entries;
}

static void measure_retained(const struct graph *graph, const struct dominator_tree *tree,
                             const uint32_t *row_of, type_shares *rows)
{
    AUTO_FREE struct entry *entries = list_in_preorder(graph, tree, row_of);
    /* A subtree is a run of places, so its bytes are the difference of two running sums. */
    for (uint32_t place = 1; place < tree->count; place++)
        entries[place].bytes += entries[place - 1].bytes;

    AUTO_FREE uint32_t *counted_until = allocate(rows->count, sizeof *counted_until);
    for (uint32_t place = 1; place < tree->count; place++) {
        const struct entry *entry = &entries[place];
        if (entry->row == NO_NODE || place < counted_until[entry->row])
            continue;
        counted_until[entry->row] = entry->end;
        rows->items[entry->row].retained_bytes += entries[entry->end - 1].bytes - entry[-1].bytes;
    }
}

int types_by_bytes(const void *first, const void *second)
{
    const struct type_share *a = first, *b = second;
    return COMPARE(b->amount.bytes, a->amount.bytes)
               ?: COMPARE(b->amount.blocks, a->amount.blocks)
               ?: strcmp(a->name ?: "", b->name ?: "");
}

static int by_retained(const void *first, const void *second)
{
    const struct type_share *a = first, *b = second;
    return COMPARE(b->retained_bytes, a->retained_bytes) ?: types_by_bytes(first, second);
}

static void mark_top(type_shares *rows, int (*compare)(const void *, const void *), size_t top)
{
    array_sort(rows, compare);
    size_t left = shown_of(rows->count, top);
    ARRAY_EACH (row, rows) {
        row->is_listed |= !row->name || left;
        left -= row->name && left;
    }
}

void types_mark_listed(type_shares *rows, size_t top)
{
    mark_top(rows, by_retained, top);
    mark_top(rows, types_by_bytes, top);
}

static void rank_rows(struct checkpoint *checkpoint, size_t top)
{
    type_shares *rows = &checkpoint->types;
    types_mark_listed(rows, top);
    size_t kept = 0;
    ARRAY_EACH (row, rows) {
        if (row->name && row->amount.blocks) {
            checkpoint->type_count++;
            amount_add(&checkpoint->typed, row->amount);
        }
        if (row->is_listed && row->amount.blocks)
            rows->items[kept++] = *row;
    }
    array_trim(rows, kept);
}

static struct site_share find_largest_site(const struct graph *graph, const struct amount *by_class)
{
    ARRAY(struct site_share) sites = {0};
    struct map index = {0};
    struct site_share largest = {0};
    for (size_t i = 0; i < graph->classes.count; i++) {
        const struct block_class *class = &graph->classes.items[i];
        struct site_share *site = array_keyed(&sites, &index, class->user_hash);
        site->stack = class->origin.stack;
        amount_add(&site->amount, by_class[i]);
        largest = site->amount.bytes > largest.amount.bytes ? *site : largest;
    }
    array_free(&sites);
    map_free(&index);
    return largest;
}

void retention_by_type(struct findings *findings, const struct dominator_tree *tree, size_t top)
{
    const struct graph *graph = findings->graph;
    type_shares *rows = &findings->checkpoint->types;
    AUTO_FREE uint32_t *row_of = make_rows(graph, rows);
    AUTO_FREE struct amount *untyped = allocate(graph->classes.count, sizeof *untyped);
    for (uint32_t block = 0; block < graph->block_count; block++) {
        uint32_t number = typing_number(graph, block);
        amount_add(&rows->items[row_of[number]].amount, graph_amount(graph, block));
        if (!number)
            amount_add(&untyped[graph->class_of[block]], graph_amount(graph, block));
    }
    findings->checkpoint->untyped_site = find_largest_site(graph, untyped);
    if (rows->count == 1)
        rows->items->retained_bytes = rows->items->amount.bytes;
    else if (tree)
        measure_retained(graph, tree, row_of, rows);
    if (findings->checkpoint->details)
        type_details_find(findings);
    rank_rows(findings->checkpoint, top);
}
