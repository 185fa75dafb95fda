/* The dominator tree of what is reachable. A node dominates another if every path from a root to
 * that one passes through it. Semidominators are found as Lengauer and Tarjan do, with balanced
 * linking, and the tree from them as in Georgiadis's Semi-NCA. */
#include "graph/depth_first.h"
#include "graph/findings.h"

enum {
    PREFETCH_DISTANCE = 12
};

/* A rank in the forest of those whose semidominators are known. It is met at random, so it is in
 * one piece. A vertex's number is its rank plus one, and vertex 0 stands for none. */
struct vertex {
    uint32_t ancestor;
    uint32_t least; /* the least semidominator on the way up to there */
    /* For balance, a tree is kept as a chain of subtrees, with `least` never rising along it. */
    uint32_t size, next_subtree;
};

/* The least semidominator on the way up from a vertex, which is halved for the next time. */
static inline uint32_t evaluate(struct vertex *vertices, uint32_t number)
{
    struct vertex *vertex = &vertices[number];
    uint32_t least = vertex->least;
    while (vertex->ancestor) {
        struct vertex *above = &vertices[vertex->ancestor];
        least = MIN(least, above->least);
        if (above->ancestor) {
            vertex->least = MIN(vertex->least, above->least);
            vertex->ancestor = above->ancestor;
        }
        vertex = above;
    }
    return least;
}

/* Joins the first subtrees of a vertex's chain, for as long as its semidominator is less than
 * theirs. Returns the root of the joined one. */
static inline uint32_t join_subtrees(struct vertex *vertices, uint32_t root, uint32_t semi)
{
    while (semi < vertices[vertices[root].next_subtree].least) {
        struct vertex *first = &vertices[root], *second = &vertices[first->next_subtree];
        if ((uint64_t)first->size + vertices[second->next_subtree].size >=
            2 * (uint64_t)second->size) {
            second->ancestor = root;
            first->next_subtree = second->next_subtree;
        } else {
            second->size = first->size;
            root = first->ancestor = first->next_subtree;
        }
    }
    vertices[root].least = semi;
    return root;
}

static inline void link_to_parent(struct vertex *vertices, uint32_t number, uint32_t parent,
                                  uint32_t semi)
{
    uint32_t size = vertices[number].size;
    vertices[number].least = semi;
    uint32_t chain = join_subtrees(vertices, number, semi);
    if (vertices[parent].size < size) {
        uint32_t smaller = vertices[parent].next_subtree;
        vertices[parent].next_subtree = chain;
        chain = smaller;
    }
    vertices[parent].size += size;
    for (; chain; chain = vertices[chain].next_subtree)
        vertices[chain].ancestor = parent;
}

/* The vertices that have arcs to one band, in order of their targets. */
struct band {
    ARRAY(uint32_t) sources;
    uint32_t *starts; /* by rank within the band */
};

static void sort_band(struct band *band, const struct ranking_by_depth *ranking, uint32_t index)
{
    const struct arc_chunk *chunks = ranking->chunks;
    size_t ranks = MIN(ranking->count - index * BAND_RANKS, BAND_RANKS);
    uint32_t *starts = memset(band->starts, 0, ranks * sizeof *starts);
    for (uint32_t chunk = ranking->last_chunks[index]; chunk; chunk = chunks[chunk].earlier)
        for (size_t i = 0; i < chunks[chunk].count; i++)
            starts[chunks[chunk].arcs[i].target % BAND_RANKS]++;
    for (size_t rank = 1; rank < ranks; rank++)
        starts[rank] += starts[rank - 1];
    band->sources.count = 0;
    array_extend(&band->sources, starts[ranks - 1]);
    for (uint32_t chunk = ranking->last_chunks[index]; chunk; chunk = chunks[chunk].earlier) {
        for (size_t i = 0; i < chunks[chunk].count; i++) {
            struct arc arc = chunks[chunk].arcs[i];
            band->sources.items[--starts[arc.target % BAND_RANKS]] = arc.source + 1;
        }
    }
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

/* Lowers each rank's least source to its semidominator. */
static void find_semidominators(struct ranking_by_depth *ranking)
{
    struct vertex *vertices = ranking->spare;
    vertices[0] = (struct vertex){0};
    for (size_t number = 1; number <= ranking->count; number++)
        vertices[number] = (struct vertex){.least = NO_NODE, .size = 1};
    AUTO_FREE uint32_t *starts = allocate(MIN(ranking->count, BAND_RANKS), sizeof *starts);
    struct band band = {.starts = starts};
    size_t next = 0;
    for (uint32_t rank = ranking->count; --rank;) {
        if (rank + 1 == ranking->count || (rank + 1) % BAND_RANKS == 0) {
            sort_band(&band, ranking, rank / BAND_RANKS);
            next = band.sources.count;
        }
        uint32_t semi = ranking->least_sources[rank];
        while (next > starts[rank % BAND_RANKS]) {
            look_ahead(vertices, band.sources.items, --next);
            uint32_t least = evaluate(vertices, band.sources.items[next]);
            semi = MIN(semi, least);
        }
        ranking->least_sources[rank] = semi;
        link_to_parent(vertices, rank + 1, ranking->parents[rank] + 1, semi);
    }
    array_free(&band.sources);
}

/* A way up the dominator tree. The jumps have the lengths of a skew-binary number's digits, so any
 * ancestor is a logarithmic number of jumps and steps away. */
struct shortcut {
    uint32_t jump, depth;
};

/* Turns each rank's parent into its dominator: the nearest of those that dominate the parent, or
 * are the parent, which ranks no later than the semidominator. */
static void climb_to_dominators(struct ranking_by_depth *ranking)
{
    uint32_t *dominators = ranking->parents;
    struct shortcut *shortcuts = ranking->spare;
    shortcuts[0] = (struct shortcut){0};
    for (uint32_t rank = 1; rank < ranking->count; rank++) {
        uint32_t above = dominators[rank], semi = ranking->least_sources[rank];
        while (above > semi)
            above = shortcuts[above].jump > semi ? shortcuts[above].jump : dominators[above];
        dominators[rank] = above;
        struct shortcut first = shortcuts[above], second = shortcuts[first.jump];
        bool are_equal = first.depth - second.depth == second.depth - shortcuts[second.jump].depth;
        shortcuts[rank] = (struct shortcut){are_equal ? second.jump : above, first.depth + 1};
    }
}

struct dominator_tree dominators_find(const struct graph *graph, const uint8_t *weaknesses)
{
    struct ranking_by_depth ranking = depth_first_rank(graph, weaknesses);
    find_semidominators(&ranking);
    climb_to_dominators(&ranking);
    free(ranking.least_sources);
    free(ranking.chunks);
    free(ranking.last_chunks);
    free(ranking.spare);
    return (struct dominator_tree){ranking.count, ranking.nodes, ranking.parents, ranking.is_exact};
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
