/* Groups the lost blocks by site, and tells the heads of structures from what hangs on them. */
#include "model/graph/findings.h"

static bool is_own_and_unfreed(const struct block *block, const struct block_table *live)
{
    const struct block *now = live ? blocks_find(live, block->address) : block;
    return !block->inherited && now && now->era == block->era;
}

/* Searches again without the blocks that cannot be leaks, if there are any. */
static void narrow(struct findings *findings, const struct block_table *live)
{
    struct paths *paths = &findings->paths;
    ARRAY(uint32_t) excluded = {0};
    for (size_t i = findings->reachable_count; i < paths->count; i++)
        if (!is_own_and_unfreed(&findings->graph->blocks[paths->order[i]], live))
            array_push(&excluded, paths->order[i]);
    if (excluded.count) {
        paths_rewind(paths, findings->reachable_count);
        ARRAY_EACH (block, &excluded)
            paths_exclude(paths, *block);
        paths_search_lost(paths);
    }
    array_free(&excluded);
}

static struct leak *leak_at(struct leaks *leaks, struct map *index, uint32_t stack)
{
    struct leak *leak = array_keyed(&leaks->sites, index, stack);
    leak->stack = stack;
    return leak;
}

static int by_blame(const void *first, const void *second)
{
    const struct leak *a = first, *b = second;
    return COMPARE(b->direct.blocks != 0, a->direct.blocks != 0)
               ?: COMPARE(b->direct.bytes + b->behind.bytes, a->direct.bytes + a->behind.bytes)
               ?: COMPARE(b->indirect.bytes, a->indirect.bytes) ?: COMPARE(a->stack, b->stack);
}

void leaks_find(struct findings *findings, const struct block_table *live)
{
    const struct graph *graph = findings->graph;
    const struct paths *paths = &findings->paths;
    struct leaks *leaks = &findings->checkpoint->lost;
    narrow(findings, live);

    AUTO_FREE uint32_t *head_stacks = allocate(graph->block_count, sizeof *head_stacks);
    struct map sites = {0}, routes = {0};
    chain_ends ends = {0};
    for (size_t i = findings->reachable_count; i < paths->count; i++) {
        uint32_t block = paths->order[i], parent = paths->visits[block].parent;
        uint32_t stack = graph_origin(graph, block).stack;
        struct amount amount = graph_amount(graph, block);
        bool direct = parent == graph_nothing(graph);
        uint32_t head = head_stacks[block] = direct ? stack : head_stacks[parent];

        struct leak *leak = leak_at(leaks, &sites, stack);
        amount_add(direct ? &leak->direct : &leak->indirect, amount);
        amount_add(direct ? &leaks->direct : &leaks->indirect, amount);
        if (!direct)
            amount_add(&leak_at(leaks, &sites, head)->behind, amount);
        struct leak_route *route = array_keyed(&leaks->routes, &routes, map_pair(head, stack));
        *route = (struct leak_route){head, stack, route->amount};
        amount_add(&route->amount, amount);
        array_push(&ends, {.block = block});
    }
    array_sort(&leaks->sites, by_blame);
    chains_build(&leaks->chains, paths, &ends);
    array_free(&ends);
    map_free(&sites);
    map_free(&routes);
}
