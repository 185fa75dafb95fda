/* Turns the paths to some blocks into chains, one for all the paths of a shape; see shapes.h. */
#include "graph/findings.h"
#include "graph/shapes.h"

enum {
    OTHER_ROOTS_MAX = 4
};

/* One pass over the roots' edges serves every chain. `firsts` has each one's first block. */
static void add_other_roots(struct chains *chains, const struct paths *paths,
                            const uint32_t *firsts)
{
    const struct graph *graph = paths->graph;
    struct map last_chain = {0};
    AUTO_FREE uint32_t *earlier_chain = allocate(chains->list.count, sizeof *earlier_chain);
    AUTO_FREE uint32_t *added = allocate(chains->list.count, sizeof *added);
    for (size_t i = 0; i < chains->list.count; i++) {
        uint32_t *last = map_slot(&last_chain, firsts[i]);
        earlier_chain[i] = *last;
        *last = i + 1;
    }
    EDGES_EACH (holder, graph, graph_apex(graph)) {
        EDGES_EACH (edge, graph, holder->target) {
            for (uint32_t n = map_get(&last_chain, edge->target); n; n = earlier_chain[n - 1]) {
                struct chain *chain = &chains->list.items[n - 1];
                /* Beside a Python variable, the interpreter's own pointers say nothing. */
                bool is_minor = chain->root.is_python && graph->flaws[edge - graph->edges.items];
                if (holder->target != paths->visits[edge->target].root && !is_minor &&
                    holder->target != added[n - 1] && chain->other_roots.count < OTHER_ROOTS_MAX)
                    array_push(&chain->other_roots, *graph_holder_at(graph, holder->target));
                added[n - 1] = holder->target;
            }
        }
    }
    map_free(&last_chain);
}

static int by_weight(const void *first, const void *second)
{
    const struct chain_tally *a = first, *b = second;
    return COMPARE(b->amount.bytes, a->amount.bytes) ?: COMPARE(b->amount.blocks, a->amount.blocks)
                                                     ?: COMPARE(a->block, b->block);
}

static void list_hops(const struct paths *paths, uint32_t block, hop_list *hops)
{
    hops->count = 0;
    uint32_t node = block;
    do {
        array_push(hops, hop_to(paths, node));
        node = paths->visits[node].parent;
    } while (node < paths->graph->block_count);
    array_reverse(hops);
}

struct chain chain_to(const struct paths *paths, uint32_t block)
{
    hop_list hops = {0};
    list_hops(paths, block, &hops);
    struct chain chain = {*graph_holder_at(paths->graph, paths->visits[block].root),
                          .steps = steps_of(paths->graph, &hops, hops.count - 1)};
    array_free(&hops);
    return chain;
}

/* `hops` gets all of its path. */
static struct chain make_chain(const struct shapes *shapes, const struct chain_tally *tally,
                               hop_list *hops)
{
    const struct paths *paths = shapes->paths;
    const struct graph *graph = paths->graph;
    struct chain chain = {*graph_holder_at(graph, paths->visits[tally->block].root),
                          .ends = tally->amount, .hits = tally->hits};
    list_hops(paths, tally->block, hops);

    size_t end = hops->count - 1;
    if (shapes->cycles && shapes->cycles->component[tally->block])
        chain.closing = cycles_go_round(shapes->cycles, hops);
    chain.steps = steps_of(graph, hops, end);
    chain.shortest = hops->count;
    chain.longest = MAX(tally->longest, hops->count);
    return chain;
}

static void list_chains(struct chains *chains, struct shapes *shapes)
{
    ARRAY(struct chain_tally) tallies = {0};
    ARRAY_EACH (shape, &shapes->list) {
        amount_add(&chains->ends, shape->chain.amount);
        if (shape->chain.amount.blocks)
            array_push(&tallies, shape->chain);
    }
    chains->shapes = tallies.count;
    graph_rank(shapes->paths->graph, &tallies, by_weight);

    AUTO_FREE uint32_t *firsts = allocate(tallies.count, sizeof *firsts);
    AUTO_FREE struct chain_tip *tips = allocate(tallies.count, sizeof *tips);
    hop_list hops = {0};
    for (size_t i = 0; i < tallies.count; i++) {
        array_push(&chains->list, make_chain(shapes, &tallies.items[i], &hops));
        firsts[i] = hops.items[0].block;
        tips[i] = (struct chain_tip){array_last(&hops)->block, tallies.items[i].block};
    }
    if (tallies.count) {
        add_other_roots(chains, shapes->paths, firsts);
        branches_make(chains, shapes, tips);
    }
    array_free(&hops);
    array_free(&tallies);
}

static void build(struct chains *chains, const struct paths *paths, const struct cycles *cycles,
                  const chain_ends *ends)
{
    if (!ends->count)
        return;
    CLEANUP(shapes_free) struct shapes shapes;
    shapes_start(&shapes, paths, cycles);
    ARRAY_EACH (end, ends)
        if (paths_reached(paths, end->block))
            shapes_add_end(&shapes, end->block, end->hits);
    list_chains(chains, &shapes);
}

void chains_build(struct chains *chains, const struct paths *paths, const chain_ends *ends)
{
    build(chains, paths, NULL, ends);
}

void chains_build_lost(struct chains *chains, const struct cycles *cycles, const chain_ends *ends)
{
    build(chains, cycles->paths, cycles, ends);
}
