#include "model/graph/dominators.h"

/* A node, by its rank in a depth-first search. Its fields are together because it is met at random.
 */
struct vertex {
    uint32_t ancestor; /* at first its parent in the search */
    uint32_t semi;     /* its semidominator */
    uint32_t label;    /* the vertex with the least `semi` on the way up to `ancestor` */
    uint32_t bucket;   /* the first vertex whose semidominator this is, or 0 */
};

struct search {
    const struct graph *graph;
    struct dominator_tree tree;
    struct vertex *vertices;
    uint32_t *scratch; /* by rank */

    /* The edges that the search did not take, by the rank of their target. */
    uint32_t *last_source;
    ARRAY(struct source) sources;
};

struct source {
    uint32_t rank, next;
};

static void rank_nodes(struct search *search)
{
    const struct graph *graph = search->graph;
    const uint32_t *first_edge = graph->first_edge.items;
    AUTO_FREE uint32_t *ranks = allocate(graph_apex(graph) + 1, sizeof *ranks);
    uint32_t *next_edge = search->scratch, *nodes = search->tree.nodes, count = 1;
    nodes[0] = graph_apex(graph);
    next_edge[0] = first_edge[nodes[0]];
    array_add(&search->sources);

    for (uint32_t at = 0;;) {
        if (next_edge[at] == first_edge[nodes[at] + 1]) {
            if (!at)
                break;
            at = search->vertices[at].ancestor;
            continue;
        }
        uint32_t target = graph->edges.items[next_edge[at]++].target, rank = ranks[target];
        if (rank) {
            array_push(&search->sources, {at, search->last_source[rank]});
            search->last_source[rank] = search->sources.count - 1;
        } else {
            search->vertices[count] = (struct vertex){at, .semi = at, .label = count};
            nodes[count] = target;
            next_edge[count] = first_edge[target];
            at = ranks[target] = count++;
        }
    }
    search->tree.count = count;
}

/* Of the vertices on the way up from `rank` that rank after `limit`, the one of least `semi`. */
static uint32_t evaluate(struct search *search, uint32_t rank, uint32_t limit)
{
    struct vertex *vertices = search->vertices;
    size_t depth = 0;
    for (uint32_t at = rank; vertices[at].ancestor > limit; at = vertices[at].ancestor)
        search->scratch[depth++] = at;
    while (depth) {
        struct vertex *vertex = &vertices[search->scratch[--depth]];
        const struct vertex *above = &vertices[vertex->ancestor];
        if (vertices[above->label].semi < vertices[vertex->label].semi)
            vertex->label = above->label;
        vertex->ancestor = above->ancestor;
    }
    return vertices[rank].label;
}

static void find_semidominator(struct search *search, uint32_t rank)
{
    struct vertex *vertex = &search->vertices[rank];
    for (uint32_t next = search->last_source[rank]; next; next = search->sources.items[next].next) {
        uint32_t source = search->sources.items[next].rank;
        uint32_t semi =
            source < rank ? source : search->vertices[evaluate(search, source, rank)].semi;
        vertex->semi = MIN(vertex->semi, semi);
    }
}

struct dominator_tree dominators_find(const struct graph *graph)
{
    size_t nodes = graph_apex(graph) + 1;
    AUTO_FREE struct vertex *vertices = allocate(nodes, sizeof *vertices);
    AUTO_FREE uint32_t *scratch = allocate(nodes, sizeof *scratch);
    /* A vertex's entry is in turn its last source, the next in its bucket, and its dominator. */
    uint32_t *shared = allocate(nodes, sizeof *shared);
    struct search search = {graph,
                            {0, allocate(nodes, sizeof(uint32_t)), shared},
                            vertices,
                            scratch,
                            .last_source = shared};
    rank_nodes(&search);

    for (uint32_t rank = search.tree.count; rank--;) {
        struct vertex *vertex = &vertices[rank];
        for (uint32_t waiting = vertex->bucket, next; waiting; waiting = next) {
            uint32_t least = evaluate(&search, waiting, rank);
            next = shared[waiting];
            shared[waiting] = vertices[least].semi < rank ? least : rank;
        }
        find_semidominator(&search, rank);
        if (vertex->semi == vertex->ancestor) {
            shared[rank] = vertex->semi;
        } else {
            shared[rank] = vertices[vertex->semi].bucket;
            vertices[vertex->semi].bucket = rank;
        }
    }
    for (uint32_t rank = 1; rank < search.tree.count; rank++)
        if (shared[rank] != vertices[rank].semi)
            shared[rank] = shared[shared[rank]];
    array_free(&search.sources);
    return search.tree;
}

void dominators_free(struct dominator_tree *tree)
{
    free(tree->nodes);
    free(tree->dominators);
}
