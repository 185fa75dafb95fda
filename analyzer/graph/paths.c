#include "graph/paths.h"

enum {
    PREFETCH_DISTANCE = 8
};

static const struct visit unreached = {NO_NODE, NO_NODE, NO_NODE};

void paths_start(struct paths *paths, const struct graph *graph)
{
    size_t nodes = graph_apex(graph) + 1;
    *paths = (struct paths){graph, allocate(nodes, sizeof *paths->visits),
                            .order = allocate(nodes, sizeof *paths->order)};
    for (size_t node = 0; node < nodes; node++)
        paths->visits[node] = unreached;
}

void paths_free(struct paths *paths)
{
    free(paths->visits);
    free(paths->order);
    *paths = (struct paths){0};
}

void paths_rewind(struct paths *paths, size_t count)
{
    while (paths->count > count)
        paths->visits[paths->order[--paths->count]] = unreached;
}

static void reach(struct paths *paths, uint32_t node, struct visit visit)
{
    assert(!paths_reached(paths, node));
    paths->visits[node] = visit;
    paths->order[paths->count++] = node;
}

static void spread(struct paths *paths, size_t next)
{
    const struct graph *graph = paths->graph;
    for (; next < paths->count; next++) {
        if (next + 2 * (size_t)PREFETCH_DISTANCE < paths->count) {
            const uint32_t *ahead = &paths->order[next + PREFETCH_DISTANCE];
            __builtin_prefetch(&graph->first_edge.items[ahead[PREFETCH_DISTANCE]]);
            __builtin_prefetch(&graph->edges.items[graph->first_edge.items[*ahead]]);
            __builtin_prefetch(&paths->visits[*ahead]);
        }
        uint32_t node = paths->order[next], root = paths->visits[node].root;
        EDGES_EACH (edge, graph, node)
            if (!paths_reached(paths, edge->target))
                reach(paths, edge->target,
                      (struct visit){node, edge - graph->edges.items,
                                     root == graph_apex(graph) ? edge->target : root});
    }
}

void paths_search(struct paths *paths, uint32_t start)
{
    reach(paths, start, (struct visit){graph_apex(paths->graph), NO_NODE, start});
    spread(paths, paths->count - 1);
}

void paths_exclude(struct paths *paths, uint32_t block)
{
    paths->visits[block].parent = block;
}

static void reach_head(struct paths *paths, uint32_t block)
{
    uint32_t nothing = graph_nothing(paths->graph);
    reach(paths, block, (struct visit){nothing, NO_NODE, nothing});
}

typedef ARRAY(uint32_t) node_list;

/* Keeps only the candidates that no earlier candidate leads to. */
static void drop_followers(struct paths *paths, node_list *candidates)
{
    size_t start = paths->count, kept = 0;
    ARRAY_EACH (block, candidates) {
        if (!paths_reached(paths, *block)) {
            candidates->items[kept++] = *block;
            reach_head(paths, *block);
            spread(paths, paths->count - 1);
        }
    }
    candidates->count = kept;
    paths_rewind(paths, start);
}

void paths_search_lost(struct paths *paths)
{
    node_list heads = {0};
    for (uint32_t block = 0; block < paths->graph->block_count; block++)
        if (!paths_reached(paths, block))
            array_push(&heads, block);

    /* The first round drops heads that an earlier one leads to. The second does so backwards. */
    drop_followers(paths, &heads);
    for (size_t low = 0, high = heads.count; low + 1 < high; low++, high--) {
        uint32_t swapped = heads.items[low];
        heads.items[low] = heads.items[high - 1];
        heads.items[high - 1] = swapped;
    }
    drop_followers(paths, &heads);

    size_t start = paths->count;
    while (heads.count)
        reach_head(paths, heads.items[--heads.count]);
    spread(paths, start);
    array_free(&heads);
}
