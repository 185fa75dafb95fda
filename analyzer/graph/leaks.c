/* Groups the lost blocks by site. The head of a lost structure is a direct leak, and the blocks
 * that it leads to are indirect ones. */
#include "graph/cycles.h"
#include "graph/findings.h"

static bool is_unfreed(const struct block *block, const struct block_table *live)
{
    const struct block *now = live ? blocks_find(live, block->address) : block;
    return now && now->era == block->era;
}

static bool is_own_and_unfreed(const struct block *block, const struct block_table *live)
{
    return !block->inherited && is_unfreed(block, live);
}

/* Returns the stack of the head of a lost block's structure. Call it in the order of the paths. */
static uint32_t follow_head(const struct findings *findings, uint32_t *head_stacks, uint32_t block)
{
    uint32_t parent = findings->paths.visits[block].parent;
    return head_stacks[block] = parent == graph_nothing(findings->graph)
                                    ? graph_origin(findings->graph, block).stack
                                    : head_stacks[parent];
}

static void add_route(leak_routes *routes, struct map *index, const struct graph *graph,
                      struct leak_route key, uint32_t block)
{
    key.stack = graph_origin(graph, block).stack;
    struct leak_route *route =
        array_keyed(routes, index, hash_number(map_pair(key.head_stack, key.stack)) + key.cycle);
    key.amount = route->amount;
    *route = key;
    amount_add(&route->amount, graph_amount(graph, block));
}

static void find_inherited(struct findings *findings, const struct block_table *live,
                           uint32_t *head_stacks)
{
    const struct graph *graph = findings->graph;
    struct map index = {0};
    for (size_t i = findings->reachable_count; i < findings->paths.count; i++) {
        uint32_t node = findings->paths.order[i], head = follow_head(findings, head_stacks, node);
        const struct block *block = &graph->blocks[node];
        if (block->inherited && !block->stranded && is_unfreed(block, live))
            add_route(&findings->checkpoint->lost.inherited, &index, graph,
                      (struct leak_route){.head_stack = head}, node);
    }
    map_free(&index);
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
        paths_search_lost(paths, LOST_BY_ADDRESS);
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

static void count_sites(struct findings *findings, uint32_t *head_stacks)
{
    const struct graph *graph = findings->graph;
    const struct paths *paths = &findings->paths;
    struct leaks *leaks = &findings->checkpoint->lost;
    struct map sites = {0};
    for (size_t i = findings->reachable_count; i < paths->count; i++) {
        uint32_t block = paths->order[i], head = follow_head(findings, head_stacks, block);
        struct amount amount = graph_amount(graph, block);
        bool direct = paths->visits[block].parent == graph_nothing(graph);

        struct leak *leak = leak_at(leaks, &sites, graph_origin(graph, block).stack);
        const char *type = typing_describe(graph, typing_number(graph, block)).name;
        bool is_first = !leak->direct.blocks && !leak->indirect.blocks;
        leak->type = is_first || leak->type == type ? type : NULL;
        amount_add(direct ? &leak->direct : &leak->indirect, amount);
        amount_add(direct ? &leaks->direct : &leaks->indirect, amount);
        if (!direct)
            amount_add(&leak_at(leaks, &sites, head)->behind, amount);
    }
    assert(leaks_total(leaks).blocks <= findings->checkpoint->unreachable.blocks);
    array_sort(&leaks->sites, by_blame);
    map_free(&sites);
}

static void search_again(struct findings *findings, enum lost_search how)
{
    paths_rewind(&findings->paths, findings->reachable_count);
    paths_search_lost(&findings->paths, how);
}

static void describe_structures(struct findings *findings, const uint32_t *head_stacks)
{
    const struct paths *paths = &findings->paths;
    struct leaks *leaks = &findings->checkpoint->lost;
    CLEANUP(cycles_free) struct cycles cycles;
    cycles_find(&cycles, paths, findings->reachable_count, &leaks->cycles);

    struct map routes = {0};
    chain_ends ends = {0};
    for (size_t i = findings->reachable_count; i < paths->count; i++) {
        uint32_t block = paths->order[i];
        add_route(&leaks->routes, &routes, findings->graph,
                  (struct leak_route){head_stacks[block], .cycle = cycles.nearest[block]}, block);
        array_push(&ends, {.block = block});
    }
    chains_build_lost(&leaks->chains, &cycles, &ends);
    array_free(&ends);
    map_free(&routes);
}

void leaks_find(struct findings *findings, const struct block_table *live)
{
    AUTO_FREE uint32_t *head_stacks = allocate(findings->graph->block_count, sizeof *head_stacks);
    search_again(findings, LOST_BY_ADDRESS);
    if (findings->checkpoint->at_exit)
        find_inherited(findings, live, head_stacks);
    narrow(findings, live);
    if (findings->paths.count == findings->reachable_count)
        return;
    count_sites(findings, head_stacks);
    /* A stale word in one lost structure's buffer may lead into another. That makes the other an
     * indirect leak, but the chains show each from its own head. */
    search_again(findings, LOST_APART);
    describe_structures(findings, head_stacks);
}
