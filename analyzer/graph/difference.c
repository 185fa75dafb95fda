/* Splits the live blocks into those that an earlier checkpoint also had, and those that are new. */
#include "graph/findings.h"

struct set_index {
    struct map sites, holders;
};

static void add_block(struct findings *findings, struct block_set *set, struct set_index *index,
                      uint32_t block)
{
    const struct graph *graph = findings->graph;
    struct amount amount = graph_amount(graph, block);
    uint32_t stack = graph_origin(graph, block).stack, root = findings->paths.visits[block].root;
    struct site_share *site = array_keyed(&set->sites, &index->sites, stack);
    struct holder_share *holder = array_keyed(&set->holders, &index->holders, root);
    site->stack = stack;
    holder->holder = *graph_holder_at(graph, root);
    amount_add(&set->amount, amount);
    amount_add(&site->amount, amount);
    amount_add(&holder->amount, amount);
    raise_to(&set->largest, amount.bytes);
    raise_to(&site->largest, amount.bytes);
}

static int by_site_bytes(const void *first, const void *second)
{
    const struct site_share *a = first, *b = second;
    return COMPARE(b->amount.bytes, a->amount.bytes) ?: COMPARE(a->stack, b->stack);
}

static int by_holder_bytes(const void *first, const void *second)
{
    const struct holder_share *a = first, *b = second;
    return COMPARE(b->amount.bytes, a->amount.bytes);
}

void difference_find(struct findings *findings)
{
    const struct graph *graph = findings->graph;
    struct difference *difference = &findings->checkpoint->difference;

    if (!difference->since)
        return;
    struct block_set *sets[] = {&difference->survivors, &difference->added};
    struct set_index indices[2] = {0};
    for (uint32_t block = 0; block < graph->block_count; block++) {
        bool added = graph_class(graph, block)->is_new;
        add_block(findings, sets[added], &indices[added], block);
    }
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        sets[i]->holder_count = sets[i]->holders.count;
        graph_rank(graph, &sets[i]->sites, by_site_bytes);
        graph_rank(graph, &sets[i]->holders, by_holder_bytes);
        map_free(&indices[i].sites);
        map_free(&indices[i].holders);
    }
}
