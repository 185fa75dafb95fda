/* The dominator tree of what is reachable, by Lengauer and Tarjan's algorithm with path
 * compression. A node dominates another if every path from a root to that one passes through it. */
#include "graph/findings.h"

enum {
    PREFETCH_DISTANCE = 12,
    EDGES_PREFETCHED = 4
};

/* A node, by its rank in a depth-first search. It is met at random, so it is in one piece. */
struct vertex {
    uint32_t ancestor; /* at first its parent in the search */
    uint32_t semi;     /* its semidominator */
    uint32_t label;    /* the vertex with the least `semi` on the way up to `ancestor` */
    uint32_t least;    /* that `semi` */
};

struct arc {
    uint32_t source, target;
};

/* The edges that the search did not take, by rank. */
typedef ARRAY(struct arc) arc_list;

struct search {
    const struct graph *graph;
    const uint8_t *weaknesses; /* or null to take every edge */
    struct dominator_tree tree;
    struct vertex *vertices;
    uint32_t *scratch; /* by rank */
};

/* What the search needs of a node. */
struct stop {
    uint32_t rank, first_edge;
};

static arc_list rank_nodes(struct search *search)
{
    const struct graph *graph = search->graph;
    const struct edge *edges = graph->edges.items;
    AUTO_FREE struct stop *stops = allocate(graph->first_edge.count, sizeof *stops);
    for (size_t node = 0; node < graph->first_edge.count; node++)
        stops[node].first_edge = graph->first_edge.items[node];
    uint32_t *next_edge = search->scratch, *nodes = search->tree.nodes, count = 1;
    nodes[0] = graph_apex(graph);
    next_edge[0] = stops[nodes[0]].first_edge;
    /* Until the search is over, a vertex's `least` is where its edges end. */
    search->vertices[0].least = stops[nodes[0] + 1].first_edge;

    arc_list arcs = {0};
    for (uint32_t at = 0;;) {
        if (next_edge[at] == search->vertices[at].least) {
            if (!at)
                break;
            at = search->vertices[at].ancestor;
            if (at >= PREFETCH_DISTANCE)
                __builtin_prefetch(&edges[next_edge[at - PREFETCH_DISTANCE]]);
            continue;
        }
        const struct edge *taken = &edges[next_edge[at]++];
        if (search->weaknesses && !paths_prefer(graph, search->weaknesses, nodes[at], taken)) {
            search->tree.is_exact = false;
            continue;
        }
        uint32_t target = taken->target;
        struct stop *stop = &stops[target];
        if (stop->rank) {
            array_push(&arcs, {at, stop->rank});
            continue;
        }
        uint32_t first = stop->first_edge, end = stop[1].first_edge;
        search->vertices[count] = (struct vertex){at, .semi = at, .label = count, .least = end};
        nodes[count] = target;
        next_edge[count] = first;
        at = stop->rank = count++;
        for (uint32_t edge = first + 1; edge < MIN(end, first + EDGES_PREFETCHED); edge++)
            __builtin_prefetch(&stops[edges[edge].target]);
    }
    search->tree.count = count;
    return arcs;
}

/* Returns the sources in order of their target. Those of a rank start at its entry in `starts`. */
static uint32_t *sort_arcs(const arc_list *arcs, uint32_t *starts, size_t ranks)
{
    uint32_t *sources = allocate(arcs->count, sizeof *sources);
    ARRAY_EACH (arc, arcs)
        starts[arc->target]++;
    for (size_t rank = 1; rank < ranks; rank++)
        starts[rank] += starts[rank - 1];
    for (size_t i = 0; i < arcs->count; i++) {
        if (i + 2 * (size_t)PREFETCH_DISTANCE < arcs->count)
            __builtin_prefetch(&starts[arcs->items[i + 2 * (size_t)PREFETCH_DISTANCE].target]);
        sources[--starts[arcs->items[i].target]] = arcs->items[i].source;
    }
    return sources;
}

/* Brings a vertex's label up to date for the way up from it, among those ranked after `limit`. */
static const struct vertex *evaluate(struct search *search, uint32_t rank, uint32_t limit)
{
    struct vertex *vertices = search->vertices;
    size_t depth = 0;
    for (uint32_t at = rank; vertices[at].ancestor > limit; at = vertices[at].ancestor)
        search->scratch[depth++] = at;
    while (depth) {
        struct vertex *vertex = &vertices[search->scratch[--depth]];
        const struct vertex *above = &vertices[vertex->ancestor];
        vertex->label = above->least < vertex->least ? above->label : vertex->label;
        vertex->least = MIN(vertex->least, above->least);
        vertex->ancestor = above->ancestor;
    }
    return &vertices[rank];
}

/* Starts the first cache misses of evaluating the sources that are next. */
static ALWAYS_INLINE void look_ahead(const struct vertex *vertices, const uint32_t *sources,
                                     size_t next)
{
    if (next < 3 * (size_t)PREFETCH_DISTANCE)
        return;
    __builtin_prefetch(&vertices[sources[next - 3 * (size_t)PREFETCH_DISTANCE]]);
    __builtin_prefetch(&vertices[vertices[sources[next - 2 * (size_t)PREFETCH_DISTANCE]].ancestor]);
    __builtin_prefetch(
        &vertices[vertices[vertices[sources[next - PREFETCH_DISTANCE]].ancestor].ancestor]);
}

struct dominator_tree dominators_find(const struct graph *graph, const uint8_t *weaknesses)
{
    size_t nodes = graph_apex(graph) + 1;
    AUTO_FREE struct vertex *vertices = allocate(nodes, sizeof *vertices);
    AUTO_FREE uint32_t *scratch = allocate(nodes, sizeof *scratch);
    /* A vertex's entry is in turn its first source, the next in its bucket, and its dominator. */
    uint32_t *shared = allocate(nodes, sizeof *shared);
    struct search search = {graph,
                            weaknesses,
                            {0, allocate(nodes, sizeof(uint32_t)), shared, .is_exact = true},
                            vertices,
                            scratch};
    arc_list arcs = rank_nodes(&search);
    AUTO_FREE uint32_t *sources = sort_arcs(&arcs, shared, search.tree.count);
    size_t next_source = arcs.count;
    array_free(&arcs);

    /* By rank: the first vertex whose semidominator it is, or 0. */
    AUTO_FREE uint32_t *buckets = allocate(nodes, sizeof *buckets);
    for (uint32_t rank = search.tree.count; rank--;) {
        struct vertex *vertex = &vertices[rank];
        if (rank >= 2 * PREFETCH_DISTANCE) {
            __builtin_prefetch(&vertices[buckets[rank - 2 * PREFETCH_DISTANCE]]);
            __builtin_prefetch(&shared[buckets[rank - 2 * PREFETCH_DISTANCE]]);
            __builtin_prefetch(&vertices[vertices[buckets[rank - PREFETCH_DISTANCE]].ancestor]);
        }
        for (uint32_t waiting = buckets[rank], next; waiting; waiting = next) {
            next = shared[waiting];
            const struct vertex *way = evaluate(&search, waiting, rank);
            shared[waiting] = way->least < rank ? way->label : rank;
        }
        while (next_source > shared[rank]) {
            uint32_t source = sources[--next_source];
            look_ahead(vertices, sources, next_source);
            uint32_t semi = source <= rank ? source : evaluate(&search, source, rank)->least;
            vertex->semi = MIN(vertex->semi, semi);
        }
        vertex->least = vertex->semi;
        if (vertex->semi == vertex->ancestor) {
            shared[rank] = vertex->semi;
        } else {
            shared[rank] = buckets[vertex->semi];
            buckets[vertex->semi] = rank;
        }
    }
    for (uint32_t rank = 1; rank < search.tree.count; rank++)
        if (shared[rank] != vertices[rank].semi)
            shared[rank] = shared[shared[rank]];
    return search.tree;
}

void dominators_add_lost(struct dominator_tree *tree, const struct paths *paths)
{
    if (tree->count == paths->count)
        return;
    uint32_t nothing = graph_nothing(paths->graph);
    AUTO_FREE uint32_t *ranks = allocate(nothing + 1, sizeof *ranks);
    while (tree->nodes[ranks[nothing]] != nothing)
        ranks[nothing]++;
    for (; tree->count < paths->count; tree->count++) {
        uint32_t block = tree->nodes[tree->count] = paths->order[tree->count];
        tree->dominators[tree->count] = ranks[paths->visits[block].parent];
        ranks[block] = tree->count;
    }
}

void dominators_free(struct dominator_tree *tree)
{
    free(tree->nodes);
    free(tree->dominators);
}
