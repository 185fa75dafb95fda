#include "graph/paths.h"

#include "graph/ownership.h"

enum {
    PREFETCH_DISTANCE = 16,
    /* Even a few edges often lie across two cache lines. */
    PREFETCHED_EDGE_BYTES = 32
};

static const struct visit unreached = {NO_NODE, NO_NODE, NO_NODE};

void paths_start(struct paths *paths, const struct graph *graph)
{
    size_t nodes = graph_apex(graph) + 1;
    *paths = (struct paths){
        graph, allocate(nodes, sizeof *paths->visits), allocate(nodes, sizeof *paths->weaknesses),
        .order = allocate(nodes, sizeof *paths->order), .reached = bits_new(nodes)};
    for (size_t node = 0; node < nodes; node++)
        paths->visits[node] = unreached;
}

void paths_free(struct paths *paths)
{
    free(paths->visits);
    free(paths->weaknesses);
    free(paths->order);
    free(paths->reached);
    *paths = (struct paths){0};
}

void paths_rewind(struct paths *paths, size_t count)
{
    while (paths->count > count) {
        uint32_t node = paths->order[--paths->count];
        paths->visits[node] = unreached;
        paths->weaknesses[node] = 0;
        bits_remove(paths->reached, node);
    }
}

/* A step that waits for its turn. */
struct seed {
    uint32_t node, length; /* of the path, in blocks */
    struct visit visit;
};

typedef ARRAY(struct seed) seed_list;

struct search {
    struct paths *paths;
    bool weighs_flaws;
    unsigned barred;               /* the flaws of edges that it does not follow */
    seed_list waiting[WEAKNESSES]; /* each in order of length, or nearly so */
};

static inline void reach(struct paths *paths, uint32_t node, struct visit visit, unsigned weakness)
{
    assert(!paths_reached(paths, node));
    bits_add(paths->reached, node);
    paths->visits[node] = visit;
    /* Most are 0 already, and storing that again would cost a cache miss. */
    if (weakness)
        paths->weaknesses[node] = weakness;
    paths->order[paths->count++] = node;
}

/* Follows the edges of the node at one place in the order. `length` is that of the new paths. */
static ALWAYS_INLINE void follow_edges(struct search *search, size_t place, unsigned weakness,
                                       uint32_t length)
{
    struct paths *paths = search->paths;
    const struct graph *graph = paths->graph;
    if (place + 2 * (size_t)PREFETCH_DISTANCE < paths->count) {
        const uint32_t *ahead = &paths->order[place + PREFETCH_DISTANCE];
        __builtin_prefetch(&graph->first_edge.items[ahead[PREFETCH_DISTANCE]]);
        const struct edge *first = &graph->edges.items[graph->first_edge.items[*ahead]];
        __builtin_prefetch(first);
        __builtin_prefetch((const char *)first + PREFETCHED_EDGE_BYTES);
        __builtin_prefetch(&paths->visits[*ahead]);
        if (graph->flaws)
            __builtin_prefetch(&graph->flaws[graph->first_edge.items[*ahead]]);
    }
    uint32_t node = paths->order[place], root = paths->visits[node].root;
    EDGES_EACH (edge, graph, node) {
        if (paths_reached(paths, edge->target))
            continue;
        struct visit visit = {node, edge - graph->edges.items, root};
        unsigned flaws = graph->flaws ? graph->flaws[visit.edge] : 0; /* none before typing */
        if (flaws & search->barred)
            continue;
        if (flaws && search->weighs_flaws)
            array_push(&search->waiting[weakness | flaws], {edge->target, length, visit});
        else
            reach(paths, edge->target, visit, weakness);
    }
}

/* Goes breadth-first as far as flawless edges lead. Each seed joins in at its own length. */
static void spread(struct search *search, const seed_list *seeds, unsigned weakness)
{
    struct paths *paths = search->paths;
    const struct seed *seed = seeds->items, *end = seed + seeds->count;
    uint32_t length = 0;
    for (size_t place = paths->count; place < paths->count || seed < end; length++) {
        if (place == paths->count)
            length = seed->length;
        for (; seed < end && seed->length <= length; seed++)
            if (!paths_reached(paths, seed->node))
                reach(paths, seed->node, seed->visit, weakness);
        for (size_t level_end = paths->count; place < level_end; place++)
            follow_edges(search, place, weakness, length + 1);
    }
}

/* Takes all that is waiting, and frees the search. */
static void finish(struct search *search)
{
    seed_list seeds = {0};
    for (unsigned weakness = 0; weakness < WEAKNESSES; weakness++) {
        while (search->waiting[weakness].count) {
            seed_list emptied = {seeds.items, .capacity = seeds.capacity};
            seeds = search->waiting[weakness];
            search->waiting[weakness] = emptied;
            spread(search, &seeds, weakness);
        }
        array_free(&search->waiting[weakness]);
    }
    array_free(&seeds);
}

void paths_search(struct paths *paths, uint32_t start)
{
    const struct graph *graph = paths->graph;
    struct search search = {paths, .weighs_flaws = true};
    uint32_t apex = graph_apex(graph);
    if (start == apex) {
        reach(paths, apex, (struct visit){apex, NO_NODE, apex}, 0);
        EDGES_EACH (edge, graph, apex)
            array_push(&search.waiting[holder_weakness(graph_holder_at(graph, edge->target))],
                       {edge->target, .visit = {apex, edge - graph->edges.items, edge->target}});
    } else {
        array_push(&search.waiting[0], {start, .visit = {apex, NO_NODE, start}});
    }
    finish(&search);
}

void paths_exclude(struct paths *paths, uint32_t block)
{
    bits_add(paths->reached, block);
}

static struct seed head_seed(const struct graph *graph, uint32_t block)
{
    return (struct seed){block, 1, {graph_nothing(graph), NO_NODE, graph_nothing(graph)}};
}

typedef ARRAY(uint32_t) node_list;

/* The blocks that are not reached, by address or else by head_rank. It is a counting sort. */
static node_list list_candidates(const struct paths *paths, bool by_rank)
{
    const struct graph *graph = paths->graph;
    AUTO_FREE uint32_t *starts = allocate(head_ranks(graph) + 1, sizeof *starts);
    for (uint32_t block = 0; block < graph->block_count; block++)
        if (!paths_reached(paths, block))
            starts[(by_rank ? head_rank(graph, block) : 0) + 1]++;
    for (size_t rank = 0; rank < head_ranks(graph); rank++)
        starts[rank + 1] += starts[rank];

    node_list candidates = {0};
    array_extend(&candidates, starts[head_ranks(graph)]);
    for (uint32_t block = 0; candidates.count && block < graph->block_count; block++)
        if (!paths_reached(paths, block))
            candidates.items[starts[by_rank ? head_rank(graph, block) : 0]++] = block;
    return candidates;
}

/* Keeps only the candidates that no earlier candidate leads to. */
static void drop_followers(struct paths *paths, node_list *candidates, unsigned barred)
{
    struct search search = {paths, .barred = barred};
    size_t start = paths->count, kept = 0;
    ARRAY_EACH (block, candidates) {
        if (!paths_reached(paths, *block)) {
            struct seed seed = head_seed(paths->graph, *block);
            candidates->items[kept++] = *block;
            spread(&search, &(seed_list){&seed, .count = 1}, 0);
        }
    }
    candidates->count = kept;
    paths_rewind(paths, start);
}

void paths_search_lost(struct paths *paths, enum lost_search how)
{
    if (paths->count > graph_apex(paths->graph))
        return;
    unsigned barred = how == LOST_APART ? WEAK_IDLE : 0;
    node_list heads = list_candidates(paths, how != LOST_BY_ADDRESS);

    /* The first round drops heads that an earlier one leads to. The second does so backwards. */
    drop_followers(paths, &heads, barred);
    array_reverse(&heads);
    drop_followers(paths, &heads, barred);

    struct search search = {paths, .weighs_flaws = how != LOST_BY_ADDRESS, .barred = barred};
    while (heads.count)
        array_push(&search.waiting[0], head_seed(paths->graph, heads.items[--heads.count]));
    array_free(&heads);
    finish(&search);
}
