/* Turns the paths to some blocks into chains, one for all the paths of a shape. A path's shape is
 * its root and the kinds of its blocks, without repeats: the tenth node of a list has the shape of
 * the first. */
#include "graph/findings.h"

enum {
    /* A kind that comes again within this many steps closes a loop, as in a tree of maps. */
    LOOP_STEPS_MAX = 8,
    /* A longer chain keeps this many steps at each end. */
    EDGE_STEPS = 16,
    OTHER_ROOTS_MAX = 4,
};

struct shape {
    uint32_t parent, kind;
    uint32_t block; /* at the end of its shortest path */
    uint32_t shortest, longest;
    struct amount ends;
    uint64_t hits;
};

struct memo {
    uint32_t shape; /* 0 until it is known */
    uint32_t length;
};

struct shaper {
    const struct paths *paths;
    struct memo *memos; /* by node */
    ARRAY(struct shape) shapes;
    struct map shape_index;
    ARRAY(uint32_t) path; /* scratch: nodes from a path's end towards its root */
};

static uint32_t extend_shape(struct shaper *shaper, uint32_t parent, uint32_t kind)
{
    uint32_t earlier = parent;
    for (int i = 0; i < LOOP_STEPS_MAX && earlier; i++) {
        if (shaper->shapes.items[earlier].kind == kind)
            return earlier;
        earlier = shaper->shapes.items[earlier].parent;
    }
    uint32_t *index = map_slot(&shaper->shape_index, map_pair(parent, kind));
    if (!*index) {
        *index = shaper->shapes.count;
        array_push(&shaper->shapes, {.parent = parent, .kind = kind});
    }
    return *index;
}

static struct memo shape_of(struct shaper *shaper, uint32_t node)
{
    const struct graph *graph = shaper->paths->graph;
    for (; !shaper->memos[node].shape && node < graph->block_count;
         node = shaper->paths->visits[node].parent)
        array_push(&shaper->path, node);
    if (!shaper->memos[node].shape)
        shaper->memos[node].shape = extend_shape(shaper, 0, graph_kind(graph, node));

    struct memo memo = shaper->memos[node];
    while (shaper->path.count) {
        node = shaper->path.items[--shaper->path.count];
        memo = (struct memo){extend_shape(shaper, memo.shape, graph_kind(graph, node)),
                             memo.length + 1};
        shaper->memos[node] = memo;
    }
    return memo;
}

static void count_end(struct shaper *shaper, struct chain_end end)
{
    struct memo memo = shape_of(shaper, end.block);
    struct shape *shape = &shaper->shapes.items[memo.shape];
    if (!shape->ends.blocks || memo.length < shape->shortest) {
        shape->block = end.block;
        shape->shortest = memo.length;
    }
    raise_to(&shape->longest, memo.length);
    amount_add(&shape->ends, graph_amount(shaper->paths->graph, end.block));
    shape->hits += end.hits;
}

static struct step step_to(const struct paths *paths, uint32_t block)
{
    const struct graph *graph = paths->graph;
    uint32_t edge = paths->visits[block].edge;
    struct offsets offsets =
        edge == NO_NODE ? (struct offsets){0} : graph_offsets(graph, &graph->edges.items[edge]);
    return (struct step){graph_origin(graph, block), graph->blocks[block].size, offsets.offset,
                         offsets.interior, .repeats = 1};
}

/* `path` is from the end to the first block. The end always has a step of its own. */
static void add_steps(struct chain *chain, const struct paths *paths, const uint32_t *path,
                      size_t length)
{
    const struct graph *graph = paths->graph;
    for (size_t i = length; i--;) {
        if (i && i + 1 < length && graph_kind(graph, path[i]) == graph_kind(graph, path[i + 1])) {
            array_last(&chain->steps)->repeats++;
            continue;
        }
        if (chain->steps.count == 2 * (size_t)EDGE_STEPS) {
            struct step *dropped = &chain->steps.items[EDGE_STEPS];
            dropped[1].skipped = dropped->skipped + dropped->repeats;
            memmove(dropped, dropped + 1, (--chain->steps.count - EDGE_STEPS) * sizeof *dropped);
        }
        array_push(&chain->steps, step_to(paths, path[i]));
    }
}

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
                if (holder->target != paths->visits[edge->target].root &&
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
    const struct shape *a = first, *b = second;
    return COMPARE(b->ends.bytes, a->ends.bytes) ?: COMPARE(b->ends.blocks, a->ends.blocks)
                                                 ?: COMPARE(a->block, b->block);
}

static void describe_shapes(struct chains *chains, struct shaper *shaper)
{
    const struct paths *paths = shaper->paths;
    const struct graph *graph = paths->graph;
    ARRAY_EACH (shape, &shaper->shapes) {
        if (shape->ends.blocks) {
            amount_add(&chains->ends, shape->ends);
            shaper->shapes.items[chains->shapes++] = *shape;
        }
    }
    shaper->shapes.count = chains->shapes;
    graph_rank(graph, &shaper->shapes, by_weight);

    AUTO_FREE uint32_t *firsts = allocate(shaper->shapes.count, sizeof *firsts);
    ARRAY_EACH (shape, &shaper->shapes) {
        struct chain chain = {*graph_holder_at(graph, paths->visits[shape->block].root),
                              .ends = shape->ends, .hits = shape->hits, .shortest = shape->shortest,
                              .longest = shape->longest};
        shaper->path.count = 0;
        for (uint32_t node = shape->block; node < graph->block_count;
             node = paths->visits[node].parent)
            array_push(&shaper->path, firsts[chains->list.count] = node);
        add_steps(&chain, paths, shaper->path.items, shaper->path.count);
        array_push(&chains->list, chain);
    }
    if (chains->list.count)
        add_other_roots(chains, paths, firsts);
}

void chains_build(struct chains *chains, const struct paths *paths, const chain_ends *ends)
{
    if (!ends->count)
        return;
    AUTO_FREE struct memo *memos = allocate(graph_apex(paths->graph), sizeof *memos);
    struct shaper shaper = {paths, .memos = memos};
    array_add(&shaper.shapes);
    ARRAY_EACH (end, ends)
        if (paths_reached(paths, end->block))
            count_end(&shaper, *end);
    describe_shapes(chains, &shaper);
    array_free(&shaper.shapes);
    array_free(&shaper.path);
    map_free(&shaper.shape_index);
}
