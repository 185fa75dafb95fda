/* The dominator tree of random graphs, against a slow solution of the equations that define it: a
 * node's dominator is the nearest that all of its sources have in common. */
#include "graph/depth_first.h"
#include "graph/findings.h"
#include "unit.h"

/* Each block points at some of its neighbours, and one in `far_odds` of those pointers at any. */
static const struct shape {
    uint32_t graphs, blocks, most_edges, neighbours, far_odds;
} shapes[] = {
    {3000, 8, 3, 8, 1},
    {1000, 60, 2, 3, 10},
    {200, 500, 7, 4, 200},
    {200, 500, 3, 2, 30},
    /* These have several bands, and are enough for a second thread. */
    {1, 3 * BAND_RANKS, 5, 1, 1},
    {1, 2 * BAND_RANKS + 100, 4, 6, 40},
};

static void make_graph(struct graph *graph, const struct block *blocks, const struct shape *shape,
                       uint64_t *seed)
{
    uint32_t count = shape->blocks;
    ck_assert_uint_gt(count, 0);
    struct graph_input input = {blocks, count, .class_of = allocate(count, sizeof(uint32_t))};
    array_add(&input.classes);
    struct names names = {0};
    struct stacks stacks;
    stacks_init(&stacks, &names);
    graph_start(graph, input, &stacks);
    stacks_free(&stacks);
    for (uint32_t block = 0; block < count; block++) {
        for (uint64_t left = 1 + unit_random(seed) % shape->most_edges; left; left--) {
            uint64_t step = unit_random(seed);
            if (unit_random(seed) % shape->far_odds)
                step = count + step % (shape->neighbours + 2) - 1;
            graph_add_edge(graph, block, (block + step) % count, (struct offsets){0});
        }
    }
    for (uint32_t tid = 1; tid <= 2; tid++)
        graph_add_edge(graph, graph_holder(graph, (struct holder){HOLDER_STACK, .tid = tid}),
                       unit_random(seed) % count, (struct offsets){0});
    graph_finish(graph);
}

/* Returns, by node, its rank in a depth-first search plus one, or 0. */
static uint32_t *number_nodes(const struct graph *graph, uint32_t *count)
{
    uint32_t apex = graph_apex(graph), *numbers = allocate(apex + 1, sizeof *numbers);
    AUTO_FREE uint32_t *path = allocate(apex + 1, sizeof *path);
    AUTO_FREE uint32_t *taken = allocate(apex + 1, sizeof *taken);
    numbers[path[0] = apex] = *count = 1;
    for (size_t depth = 1; depth;) {
        uint32_t node = path[depth - 1], edge = graph->first_edge.items[node] + taken[node]++;
        if (edge == graph->first_edge.items[node + 1])
            depth--;
        else if (!numbers[graph->edges.items[edge].target])
            numbers[path[depth++] = graph->edges.items[edge].target] = ++*count;
    }
    return numbers;
}

static uint32_t nearest_in_common(const uint32_t *dominators, uint32_t first, uint32_t second)
{
    while (first != second) {
        uint32_t *later = first > second ? &first : &second;
        *later = dominators[*later];
    }
    return first;
}

/* By number. It goes round until nothing changes. */
static uint32_t *solve(const struct graph *graph, const uint32_t *numbers, uint32_t count)
{
    uint32_t *dominators = allocate(count + 1, sizeof *dominators);
    AUTO_FREE uint32_t *nodes = allocate(count + 1, sizeof *nodes);
    for (uint32_t node = 0; node <= graph_apex(graph); node++)
        nodes[numbers[node]] = node;
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t source = 1; source <= count; source++) {
            EDGES_EACH (edge, graph, nodes[source]) {
                uint32_t *known = &dominators[numbers[edge->target]];
                uint32_t common = *known ? nearest_in_common(dominators, *known, source) : source;
                changed |= common != *known;
                *known = common;
            }
        }
    }
    return dominators;
}

START_TEST(dominators_solve_their_equations)
{
    const struct shape *shape = &shapes[_i];
    AUTO_FREE struct block *blocks = allocate(shape->blocks, sizeof *blocks);
    for (uint64_t i = 0; i < shape->blocks; i++)
        blocks[i] = (struct block){16 * (i + 1), .size = 16};
    uint64_t seed = _i, wrong = 0, below_blocks = 0;
    for (uint32_t i = 0; i < shape->graphs; i++) {
        CLEANUP(graph_free) struct graph graph;
        make_graph(&graph, blocks, shape, &seed);
        uint32_t count;
        AUTO_FREE uint32_t *numbers = number_nodes(&graph, &count);
        AUTO_FREE uint32_t *expected = solve(&graph, numbers, count);
        CLEANUP(dominators_free) struct dominator_tree tree = dominators_find(&graph, NULL);
        ck_assert_uint_eq(tree.count, count);
        ck_assert(shape->graphs > 1 || count > BAND_RANKS);
        for (uint32_t rank = 1; rank < count; rank++) {
            wrong += numbers[tree.nodes[rank]] != rank + 1;
            wrong += tree.dominators[rank] + 1 != expected[rank + 1];
            below_blocks += tree.nodes[tree.dominators[rank]] < shape->blocks;
        }
    }
    ck_assert_uint_eq(wrong, 0);
    ck_assert_uint_gt(below_blocks, 1000);
}

SUITE(dominators)
{
    tcase_add_loop_test(tests, dominators_solve_their_equations, 0, COUNT_OF(shapes));
}
