#include "graph/graph.h"

#include "format/hash.h"
#include "graph/kinds.h"
#include "graph/ownership.h"
#include "graph/paths.h"
#include "graph/typing.h"

/* How many pointers in a row to one block's start are kept. Only one of them may be the owner's. */
enum {
    TWINS_MAX = 3
};

#define EDGES_MAX (UINT32_MAX / 2)

void graph_start(struct graph *graph, struct graph_input input, const struct stacks *stacks)
{
    *graph = (struct graph){input.blocks,  input.block_count, .class_of = input.class_of,
                            input.classes, input.top,         .first_piece = input.block_count};
    graph->evidence = input.evidence;
    graph->typing = typing_new(stacks->names);
    while (graph->first_piece && graph->blocks[graph->first_piece - 1].address & PIECE_TAG)
        graph->first_piece--;
    block_index_build(&graph->index, graph->blocks, graph->block_count);
    graph_holder(graph, (struct holder){.kind = HOLDER_NOTHING});
    ARRAY_EACH (class, &graph->classes) {
        class->made_by_loader = stack_caller(stacks, class->whole_stack)->flags & MODULE_LOADER;
        kinds_hash_frames(class, stacks);
    }
}

void graph_free(struct graph *graph)
{
    typing_free(graph->typing);
    array_free(&graph->evidence);
    free(graph->class_of);
    free(graph->type_of);
    free(graph->kind_of);
    free(graph->flaws);
    free(graph->is_part);
    free(graph->owned);
    block_index_free(&graph->index);
    array_free(&graph->holders);
    array_free(&graph->first_edge);
    array_free(&graph->edges);
    array_free(&graph->far);
    array_free(&graph->classes);
    array_free(&graph->late_edges);
    map_free(&graph->holder_index);
}

uint32_t graph_holder(struct graph *graph, struct holder holder)
{
    uint64_t fields[] = {holder.kind,
                         holder.tid,
                         holder.stack,
                         holder.exemption * 2 + holder.is_python,
                         (uintptr_t)holder.name,
                         (uintptr_t)holder.module,
                         (uintptr_t)holder.function,
                         (uintptr_t)holder.variable,
                         (uintptr_t)holder.type};
    struct holder *known =
        array_keyed(&graph->holders, &graph->holder_index, hash_bytes(0, fields, sizeof fields));
    *known = holder;
    return graph->block_count + (known - graph->holders.items);
}

/* It is apart, and takes plain numbers, or gcc would copy every edge's offsets through memory. */
static __attribute__((noinline)) uint32_t add_far(struct graph *graph, uint64_t offset,
                                                  uint64_t interior)
{
    array_push(&graph->far, {offset, interior});
    return graph->far.count - 1;
}

static struct edge pack_edge(struct graph *graph, uint32_t target, uint64_t offset,
                             uint64_t interior)
{
    if (offset < EDGE_FAR && interior < EDGE_FAR)
        return (struct edge){target, offset, interior};
    return (struct edge){target, EDGE_FAR, add_far(graph, offset, interior)};
}

/* Starts this node's edges, so earlier nodes can get no more. */
static void move_to_node(struct graph *graph, uint32_t node)
{
    while (graph->first_edge.count <= node)
        array_push(&graph->first_edge, graph->edges.count);
}

/* Of pointers in a row to one block, as a vector or make_shared has, those to its start are kept,
 * or else the first. `last` is the same source's edge before. Returns whether this one is added. */
static bool merge_edge(struct graph *graph, struct edge *last, struct edge edge)
{
    if (last->target != edge.target ||
        (graph->keeps_interiors && last->interior != edge.interior)) {
        graph->twins = 0;
        return true;
    }
    if (edge.interior)
        return false;
    if (!last->interior)
        return ++graph->twins < TWINS_MAX;
    *last = edge;
    return false;
}

static void append_edge(struct graph *graph, uint32_t source, struct edge edge)
{
    assert(source + 1 >= graph->first_edge.count);
    move_to_node(graph, source);
    bool has_edges = graph->edges.count > graph->first_edge.items[source];
    graph->twins = has_edges ? graph->twins : 0;
    if (!has_edges || merge_edge(graph, array_last(&graph->edges), edge))
        array_push(&graph->edges, edge);
}

static void append_late_edge(struct graph *graph, uint32_t source, struct edge edge)
{
    bool has_edges = graph->late_edges.count && array_last(&graph->late_edges)->source == source;
    graph->twins = has_edges ? graph->twins : 0;
    if (!has_edges || merge_edge(graph, &array_last(&graph->late_edges)->edge, edge))
        array_push(&graph->late_edges, {source, edge});
}

__attribute__((flatten)) void graph_add_edge(struct graph *graph, uint32_t source, uint32_t target,
                                             struct offsets offsets)
{
    assert(source < graph_apex(graph) && target < graph->block_count);
    graph->overflowed |= graph->edges.count + graph->late_edges.count >= EDGES_MAX;
    /* A pointer to a block's own start is a cycle. One further in, as a short string has, is not.
     */
    if ((source == target && offsets.interior) || graph->overflowed)
        return;
    struct edge edge = pack_edge(graph, target, offsets.offset, offsets.interior);
    if (source < graph->first_piece)
        append_edge(graph, source, edge);
    else
        append_late_edge(graph, source, edge);
}

/* For the blocks that are held whether or not anything points to them. */
static void add_implied_edges(struct graph *graph)
{
    for (uint32_t block = 0; block < graph->block_count; block++) {
        struct holder holder = {HOLDER_EXEMPTION, .exemption = graph->blocks[block].exemption};
        if (graph_class(graph, block)->made_by_loader)
            holder = (struct holder){.kind = HOLDER_LOADER};
        else if (!holder.exemption)
            continue;
        graph_add_edge(graph, graph_holder(graph, holder), block, (struct offsets){0});
    }
}

static void add_backing_edges(struct graph *graph)
{
    uint32_t last = NO_NODE;
    for (uint32_t piece = graph->first_piece; piece < graph->block_count; piece++) {
        uint32_t backing = graph_block_at(graph, block_start(&graph->blocks[piece]));
        if (backing != NO_NODE && backing != last)
            graph_add_edge(graph, graph_holder(graph, (struct holder){.kind = HOLDER_PIECES}),
                           backing, (struct offsets){0});
        last = backing;
    }
}

/* A counting sort, which keeps each node's edges in order of address. */
static void place_late_edges(struct graph *graph)
{
    move_to_node(graph, graph_apex(graph));
    uint32_t *first = graph->first_edge.items, base = graph->first_piece;
    AUTO_FREE uint32_t *counts = allocate(graph_apex(graph) - base, sizeof *counts);
    ARRAY_EACH (item, &graph->late_edges)
        counts[item->source - base]++;
    for (uint32_t node = base; node < graph_apex(graph); node++)
        first[node + 1] = first[node] + counts[node - base];

    array_extend(&graph->edges, first[graph_apex(graph)]);
    ARRAY_EACH (item, &graph->late_edges)
        graph->edges.items[first[item->source + 1] - counts[item->source - base]--] = item->edge;
    array_free(&graph->late_edges);
}

static bool is_last_resort(const struct holder *holder)
{
    return holder->kind == HOLDER_PIECES ||
           (holder->kind == HOLDER_EXEMPTION && holder->exemption != EXEMPT_REGION);
}

/* Pieces hold their block, and an exemption its own, only if nothing else does. Otherwise no root
 * would ever dominate it. */
static void drop_spare_edges(struct graph *graph)
{
    CLEANUP(paths_free) struct paths paths;
    paths_start(&paths, graph);
    for (uint32_t node = graph->block_count; node < graph_apex(graph); node++)
        if (!is_last_resort(graph_holder_at(graph, node)))
            paths_search(&paths, node);
    for (uint32_t node = graph->block_count; node < graph_apex(graph); node++) {
        const uint32_t *first = &graph->first_edge.items[node];
        for (uint32_t edge = first[0];
             edge < first[1] && is_last_resort(graph_holder_at(graph, node)); edge++)
            if (paths_reached(&paths, graph->edges.items[edge].target))
                graph->edges.items[edge].target = graph_nothing(graph);
    }
}

void graph_finish(struct graph *graph)
{
    add_implied_edges(graph);
    add_backing_edges(graph);
    place_late_edges(graph);
    for (enum holder_kind kind = 0; kind <= HOLDER_NOTHING; kind++)
        for (uint32_t node = graph->block_count; node < graph_apex(graph); node++)
            if (graph_holder_at(graph, node)->kind == kind)
                array_push(&graph->edges, {.target = node});
    move_to_node(graph, graph_apex(graph) + 1);
    bool has_last_resort = false;
    ARRAY_EACH (holder, &graph->holders)
        has_last_resort |= is_last_resort(holder);
    if (has_last_resort)
        drop_spare_edges(graph);
}

void graph_classify(struct graph *graph)
{
    kinds_find(graph);
    ownership_find(graph);
}

uint32_t graph_block_at(const struct graph *graph, uint64_t address)
{
    uint32_t index = block_index_search(&graph->index, address);
    bool found = index != NO_NODE && (index >= graph->first_piece) == !!(address & PIECE_TAG) &&
                 block_covers(&graph->blocks[index], address & ~PIECE_TAG);
    return found ? index : NO_NODE;
}
