/* Measures what each named root reaches, and what only that root reaches, by owner and by phase. */
#include "graph/findings.h"
#include "model/process.h"

/* Finds a root's shares by name: its owners, then its phases. */
struct share_index {
    struct map by_name[2];
};

static struct root_share *share_named(root_shares *shares, struct map *index, const char *name)
{
    /* The list may have entries from an earlier pass, which this index lacks. */
    for (size_t i = index->count; i < shares->count; i++)
        *map_slot(index, (uintptr_t)shares->items[i].name) = i + 1;
    struct root_share *share = array_keyed(shares, index, (uintptr_t)name);
    share->name = name;
    return share;
}

static void count_block(const struct graph *graph, struct root *root, struct share_index *index,
                        uint32_t block, bool exclusive)
{
    static const char no_phase[] = NO_PHASE;
    const struct origin *origin = &graph_class(graph, block)->origin;
    struct root_share *shares[] = {
        &root->total, share_named(&root->owners, &index->by_name[0], origin->owner),
        share_named(&root->phases, &index->by_name[1], origin->phase ?: no_phase)};
    for (size_t i = 0; i < COUNT_OF(shares); i++)
        amount_add(exclusive ? &shares[i]->exclusive : &shares[i]->reachable,
                   graph_amount(graph, block));
}

static void free_index(struct share_index *index)
{
    map_free(&index->by_name[0]);
    map_free(&index->by_name[1]);
}

void roots_measure_reach(struct findings *findings,
                         void (*visit)(struct findings *, size_t root, const struct paths *))
{
    if (!findings->checkpoint->roots.count)
        return;
    CLEANUP(paths_free) struct paths paths;
    paths_start(&paths, findings->graph);
    for (size_t i = 0; i < findings->checkpoint->roots.count; i++) {
        CLEANUP(free_index) struct share_index index = {0};
        paths_rewind(&paths, 0);
        paths_search(&paths, findings->root_holders.items[i]);
        for (size_t reached = 1; reached < paths.count; reached++)
            count_block(findings->graph, &findings->checkpoint->roots.items[i], &index,
                        paths.order[reached], false);
        visit(findings, i, &paths);
    }
}

static int by_reach(const void *first, const void *second)
{
    const struct root_share *a = first, *b = second;
    return COMPARE(b->reachable.bytes, a->reachable.bytes) ?: strcmp(a->name, b->name);
}

void roots_measure_exclusive(struct findings *findings, const struct dominator_tree *tree)
{
    const struct graph *graph = findings->graph;
    struct root *roots = findings->checkpoint->roots.items;
    size_t count = findings->checkpoint->roots.count;
    if (!count)
        return;
    /* Roots are numbered from 1 here. Several can name one block. */
    struct map last_root = {0};
    AUTO_FREE uint32_t *earlier_root = allocate(count + 1, sizeof *earlier_root);
    for (size_t i = 0; i < count; i++) {
        EDGES_EACH (edge, graph, findings->root_holders.items[i]) {
            uint32_t *last = map_slot(&last_root, edge->target);
            earlier_root[i + 1] = *last;
            *last = i + 1;
        }
    }

    /* No block dominates a named one, so each is under one named block at most. */
    AUTO_FREE uint32_t *under = allocate(tree->count, sizeof *under);
    AUTO_FREE struct share_index *indices = allocate(count, sizeof *indices);
    for (uint32_t rank = 1; rank < tree->count; rank++) {
        uint32_t node = tree->nodes[rank];
        bool named = node < graph->block_count && graph->blocks[node].named;
        under[rank] = (named ? map_get(&last_root, node) : 0) ?: under[tree->dominators[rank]];
        for (uint32_t root = under[rank]; root; root = earlier_root[root])
            count_block(graph, &roots[root - 1], &indices[root - 1], node, true);
    }
    for (size_t i = 0; i < count; i++) {
        free_index(&indices[i]);
        array_sort(&roots[i].owners, by_reach);
        array_sort(&roots[i].phases, by_reach);
    }
    map_free(&last_root);
}
