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

/* Fills in a lost_set. */
struct collector {
    const struct findings *findings;
    struct lost_set *set;
    struct map route_index;
    ARRAY(uint32_t) nodes; /* by lost block, if the set gets a graph */
};

static void collect(struct collector *collector, struct leak_route key, uint32_t block)
{
    const struct findings *findings = collector->findings;
    const struct graph *graph = findings->graph;
    struct lost_set *set = collector->set;
    key.stack = graph_origin(graph, block).stack;
    key.phase = findings->eras[graph->blocks[block].era].phase;
    uint64_t fields[] = {key.head_stack, key.stack, key.cycle, key.phase, key.is_direct};
    struct leak_route *route =
        array_keyed(&set->routes, &collector->route_index, hash_bytes(0, fields, sizeof fields));
    key.amount = route->amount;
    *route = key;
    amount_add(&route->amount, graph_amount(graph, block));
    if (findings->wishes.extras & EXTRA_LOST_GRAPH && findings->checkpoint->judges_leaks) {
        array_push(&set->blocks, {graph->blocks[block].size, .route = route - set->routes.items});
        array_push(&collector->nodes, block);
    }
}

/* Adds the pointers between the blocks that were collected, and frees the collector. */
static void finish_collecting(struct collector *collector)
{
    const struct graph *graph = collector->findings->graph;
    struct lost_set *set = collector->set;
    size_t count = collector->nodes.count;
    AUTO_FREE uint32_t *numbers = allocate(count ? graph_apex(graph) : 0, sizeof *numbers);
    for (size_t i = 0; i < count; i++)
        numbers[collector->nodes.items[i]] = i + 1;
    for (size_t i = 0; i < count; i++) {
        set->blocks.items[i].first_edge = set->edges.count;
        EDGES_EACH (edge, graph, collector->nodes.items[i])
            if (numbers[edge->target])
                array_push(&set->edges, numbers[edge->target] - 1);
    }
    map_free(&collector->route_index);
    array_free(&collector->nodes);
}

static bool is_direct(const struct findings *findings, uint32_t block)
{
    return findings->paths.visits[block].parent == graph_nothing(findings->graph);
}

static void find_inherited(struct findings *findings, const struct block_table *live,
                           uint32_t *head_stacks)
{
    struct collector collector = {findings, .set = &findings->checkpoint->lost.inherited};
    for (size_t i = findings->reachable_count; i < findings->paths.count; i++) {
        uint32_t node = findings->paths.order[i], head = follow_head(findings, head_stacks, node);
        const struct block *block = &findings->graph->blocks[node];
        if (block->inherited && !block->stranded && is_unfreed(block, live))
            collect(&collector, (struct leak_route){head, .is_direct = is_direct(findings, node)},
                    node);
    }
    finish_collecting(&collector);
}

/* Lists the blocks that are exempt themselves, and those that only an exemption leads to. */
static void find_exempted(struct findings *findings, const struct block_table *live,
                          uint32_t *head_stacks)
{
    const struct graph *graph = findings->graph;
    exempted_list *list = &findings->checkpoint->lost.exempted;
    struct map index = {0};
    for (size_t i = 0; i < findings->reachable_count; i++) {
        uint32_t node = findings->paths.order[i];
        if (node >= graph->block_count)
            continue;
        const struct visit *visit = &findings->paths.visits[node];
        enum exemption by_root = graph_holder_at(graph, visit->root)->exemption;
        head_stacks[node] = by_root && visit->parent != visit->root
                                ? head_stacks[visit->parent]
                                : graph_origin(graph, node).stack;
        enum exemption how = by_root ?: graph->blocks[node].exemption;
        if (!how || !is_own_and_unfreed(&graph->blocks[node], live))
            continue;
        struct exempted *sum = array_keyed(list, &index, map_pair(how, head_stacks[node]));
        *sum = (struct exempted){how, head_stacks[node], sum->amount};
        amount_add(&sum->amount, graph_amount(graph, node));
    }
    map_free(&index);
    array_sort(list, exempted_by_bytes);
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

static void count_sites(struct findings *findings, uint32_t *head_stacks, bool *directs)
{
    const struct graph *graph = findings->graph;
    const struct paths *paths = &findings->paths;
    struct leaks *leaks = &findings->checkpoint->lost;
    struct map sites = {0};
    for (size_t i = findings->reachable_count; i < paths->count; i++) {
        uint32_t block = paths->order[i], head = follow_head(findings, head_stacks, block);
        struct amount amount = graph_amount(graph, block);
        bool direct = directs[block] = is_direct(findings, block);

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

static void describe_structures(struct findings *findings, const uint32_t *head_stacks,
                                const bool *directs)
{
    const struct paths *paths = &findings->paths;
    struct leaks *leaks = &findings->checkpoint->lost;
    CLEANUP(cycles_free) struct cycles cycles;
    cycles_find(&cycles, paths, findings->reachable_count, &leaks->cycles);

    struct collector collector = {findings, .set = &leaks->own};
    chain_ends ends = {0};
    for (size_t i = findings->reachable_count; i < paths->count; i++) {
        uint32_t block = paths->order[i];
        collect(&collector,
                (struct leak_route){head_stacks[block], .cycle = cycles.nearest[block],
                                    .is_direct = directs[block]},
                block);
        array_push(&ends, {.block = block});
    }
    chains_build_lost(&leaks->chains, &cycles, &ends);
    array_free(&ends);
    finish_collecting(&collector);
}

void leaks_find(struct findings *findings, const struct block_table *live)
{
    AUTO_FREE uint32_t *head_stacks = allocate(findings->graph->block_count, sizeof *head_stacks);
    if (array_find(&findings->graph->holders, kind, HOLDER_EXEMPTION))
        find_exempted(findings, live, head_stacks);
    search_again(findings, LOST_BY_ADDRESS);
    if (findings->checkpoint->judges_leaks)
        find_inherited(findings, live, head_stacks);
    narrow(findings, live);
    if (findings->paths.count == findings->reachable_count)
        return;
    AUTO_FREE bool *directs = allocate(findings->graph->block_count, sizeof *directs);
    count_sites(findings, head_stacks, directs);
    /* A stale word in one lost structure's buffer may lead into another. That makes the other an
     * indirect leak, but the chains show each from its own head. */
    search_again(findings, LOST_APART);
    describe_structures(findings, head_stacks, directs);
}
