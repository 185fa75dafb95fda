#include "graph/depth_first.h"

#include "base/aside.h"
#include "base/bits.h"

enum {
    PREFETCH_DISTANCE = 32,
    STOP_TARGETS = 3,
    /* How many steps ahead the search guesses where it will be. */
    GUESSED_STEPS = 4
};

/* A search waits for each node before it knows the next, so all that it needs of one is in one
 * place. The apex, to which no edge leads, fills the room that is left in `targets`. */
union stop {
    struct {                            /* until it is ranked */
        uint32_t targets[STOP_TARGETS]; /* the last is NO_NODE if there are more than fit */
        uint32_t ahead;                 /* where a few first targets in a row lead */
    };
    struct {
        uint32_t rank, least_source;
    };
};

struct search {
    const struct graph *graph;
    const uint8_t *weaknesses; /* or null to take every edge */
    union stop *stops;         /* by node */
    uint64_t *ranked;
    struct ranking_by_depth ranking;
};

static inline bool takes(const struct search *search, uint32_t source, const struct edge *edge)
{
    return !search->weaknesses || paths_prefer(search->graph, search->weaknesses, source, edge);
}

static void list_targets(void *context, size_t first, size_t end)
{
    const struct search search = *(struct search *)context;
    uint32_t apex = graph_apex(search.graph);
    for (size_t node = first; node < end; node++) {
        uint32_t *targets = search.stops[node].targets;
        size_t count = 0;
        for (size_t i = 0; i < STOP_TARGETS; i++)
            targets[i] = apex;
        EDGES_EACH (edge, search.graph, node) {
            if (!takes(&search, node, edge))
                continue;
            if (count == STOP_TARGETS) {
                targets[count - 1] = NO_NODE;
                break;
            }
            targets[count++] = edge->target;
        }
    }
}

/* Along a list, the search would have one cache miss after another. Here they overlap. */
static void guess_ahead(void *context, size_t first, size_t end)
{
    enum {
        BATCH = 256
    };
    union stop *stops = ((struct search *)context)->stops;
    for (; first < end; first += BATCH) {
        size_t count = MIN(end - first, BATCH);
        union stop *batch = &stops[first];
        for (size_t i = 0; i < count; i++)
            batch[i].ahead = batch[i].targets[0];
        for (int step = 1; step < GUESSED_STEPS; step++)
            for (size_t i = 0; i < count; i++)
                batch[i].ahead = stops[batch[i].ahead].targets[0];
    }
}

/* A node that is to be ranked next, unless a longer way gets there first. */
struct turn {
    uint32_t node, parent;
};

/* Pushes a node's targets, the first on top. Returns the new top. */
static inline struct turn *push_targets(const struct search *search, uint32_t node, uint32_t rank,
                                        struct turn *top)
{
    const struct graph *graph = search->graph;
    const union stop *stop = &search->stops[node];
    if (stop->targets[STOP_TARGETS - 1] != NO_NODE) {
        for (size_t i = STOP_TARGETS; i--;) {
            *top = (struct turn){stop->targets[i], rank};
            top += !bits_has(search->ranked, stop->targets[i]);
        }
        return top;
    }
    const uint32_t *first = &graph->first_edge.items[node];
    for (uint32_t index = first[1]; index-- > first[0];) {
        const struct edge *edge = &graph->edges.items[index];
        *top = (struct turn){edge->target, rank};
        top += !bits_has(search->ranked, edge->target) && takes(search, node, edge);
    }
    return top;
}

/* The stack has room for every edge, and one more. */
static void rank_nodes(struct search *search, struct turn *stack)
{
    struct ranking_by_depth *ranking = &search->ranking;
    union stop *stops = search->stops;
    struct turn *top = stack;
    uint32_t count = 0;
    for (*top++ = (struct turn){.node = graph_apex(search->graph)}; top > stack;) {
        struct turn turn = *--top, *below = top;
        if (bits_has(search->ranked, turn.node))
            continue;
        bits_add(search->ranked, turn.node);
        __builtin_prefetch(&stops[stops[turn.node].ahead]);
        top = push_targets(search, turn.node, count, top);
        if (top == below && top - stack >= GUESSED_STEPS)
            __builtin_prefetch(&stops[top[-GUESSED_STEPS].node]);
        ranking->nodes[count] = turn.node;
        ranking->parents[count] = turn.parent;
        stops[turn.node].rank = count++;
        stops[turn.node].least_source = turn.parent;
    }
    ranking->count = count;
}

static inline void file_arc(struct ranking_by_depth *ranking, uint32_t *chunk_count, struct arc arc)
{
    uint32_t *last = &ranking->last_chunks[arc.target / BAND_RANKS];
    if (!*last || ranking->chunks[*last].count == CHUNK_ARCS) {
        ranking->chunks[++*chunk_count].count = 0;
        ranking->chunks[*chunk_count].earlier = *last;
        *last = *chunk_count;
    }
    struct arc_chunk *chunk = &ranking->chunks[*last];
    chunk->arcs[chunk->count++] = arc;
}

/* It goes in order of address, so that only the targets are met at random. */
static void rank_edges(struct search *search)
{
    const struct graph *graph = search->graph;
    const struct edge *edges_end = graph->edges.items + graph->edges.count;
    union stop *stops = search->stops;
    uint32_t chunk_count = 0, apex = graph_apex(graph);
    for (uint32_t node = 0; node <= apex; node++) {
        if (!bits_has(search->ranked, node))
            continue;
        uint32_t source = stops[node].rank;
        EDGES_EACH (edge, graph, node) {
            if (edges_end - edge > PREFETCH_DISTANCE)
                __builtin_prefetch(&stops[edge[PREFETCH_DISTANCE].target]);
            union stop *target = &stops[edge->target];
            if (!takes(search, node, edge))
                search->ranking.is_exact = false;
            else if (source > target->rank)
                file_arc(&search->ranking, &chunk_count, (struct arc){source, target->rank});
            else if (source < target->least_source)
                target->least_source = source;
        }
    }
}

static void list_least_sources(void *context, size_t first, size_t end)
{
    const struct search *search = context;
    for (size_t rank = first; rank < end; rank++)
        search->ranking.least_sources[rank] =
            search->stops[search->ranking.nodes[rank]].least_source;
}

struct ranking_by_depth depth_first_rank(const struct graph *graph, const uint8_t *weaknesses)
{
    size_t nodes = graph_apex(graph) + 1, bands = nodes / BAND_RANKS + 1;
    AUTO_FREE uint64_t *ranked = bits_new(nodes);
    struct search search = {graph, weaknesses, reallocate(NULL, nodes + 1, sizeof(union stop)),
                            .ranked = ranked};
    struct ranking_by_depth *ranking = &search.ranking;
    *ranking = (struct ranking_by_depth){
        .is_exact = true,
        .nodes = allocate(nodes, sizeof(uint32_t)),
        .parents = allocate(nodes, sizeof(uint32_t)),
        .least_sources = allocate(nodes, sizeof(uint32_t)),
        /* Only what is used takes memory. The search's stack is here first. */
        .chunks =
            reallocate(NULL, graph->edges.count / CHUNK_ARCS + bands + 1, sizeof(struct arc_chunk)),
        .last_chunks = allocate(bands, sizeof(uint32_t)),
        .spare = search.stops};
    in_halves(nodes, list_targets, &search);
    in_halves(nodes, guess_ahead, &search);
    rank_nodes(&search, (struct turn *)ranking->chunks);
    rank_edges(&search);
    in_halves(ranking->count, list_least_sources, &search);
    return *ranking;
}
