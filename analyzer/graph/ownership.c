#include "graph/ownership.h"

unsigned holder_weakness(const struct holder *holder)
{
    if (holder->kind == HOLDER_NAMED || holder->kind == HOLDER_GLOBAL)
        return 0;
    if (holder->variable || holder->type)
        return 1;
    if (holder->kind == HOLDER_THREAD_LOCAL || holder->kind == HOLDER_MAPPING)
        return 2;
    return WEAK_ANONYMOUS + (holder->kind != HOLDER_STACK) + (holder->kind > HOLDER_REGISTERS);
}

bool is_container_part(const struct graph *graph, uint32_t block)
{
    return graph->is_part[typing_number(graph, block)];
}

bool is_link_back(const struct graph *graph, const struct edge *edge,
                  const struct edge_place *place)
{
    uint32_t number = typing_number(graph, edge->target);
    return place->is_link && !place->is_typed && !place->is_single &&
           (number ? !is_container_part(graph, edge->target) : edge->interior != 0);
}

static bool is_hollow(const struct graph *graph, uint32_t source, const struct edge *edge,
                      const struct edge_place *place)
{
    bool is_empty_list = source == edge->target && place->container && !place->is_single;
    return place->is_weak || is_empty_list || is_link_back(graph, edge, place);
}

bool edge_can_hold(const struct graph *graph, uint32_t source, const struct edge *edge)
{
    if (!(graph->flaws[edge - graph->edges.items] & WEAK_BORROWED))
        return true;
    struct edge_place place = typing_place(graph, source, edge);
    return !is_hollow(graph, source, edge, &place);
}

/* Marks an edge that is borrowed if its target turns out to have an owner. */
enum {
    PLAIN = 1
};

static unsigned judge_edge(struct graph *graph, uint32_t source, const struct edge *edge)
{
    struct edge_place place = typing_place(graph, source, edge);
    if (is_hollow(graph, source, edge, &place))
        return WEAK_BORROWED;
    if (place.container || place.is_link) {
        graph->owned[edge->target] = true;
        return 0;
    }
    return edge->interior && !place.is_typed ? PLAIN | WEAK_INTERIOR : PLAIN;
}

static void find_parts(struct graph *graph)
{
    graph->is_part = allocate(typing_count(graph), sizeof *graph->is_part);
    for (uint32_t number = 0; number < typing_count(graph); number++) {
        struct block_type type = typing_describe(graph, number);
        graph->is_part[number] = type.is_part && !type.is_single;
    }
}

void ownership_find(struct graph *graph)
{
    find_parts(graph);
    graph->flaws = allocate(graph->edges.count, sizeof *graph->flaws);
    graph->owned = allocate(graph_apex(graph), sizeof *graph->owned);
    for (uint32_t node = 0; node < graph_apex(graph); node++) {
        if (node >= graph->block_count && graph_holder_at(graph, node)->kind == HOLDER_NAMED)
            continue;
        EDGES_EACH (edge, graph, node)
            if (edge->target < graph->block_count)
                graph->flaws[edge - graph->edges.items] = judge_edge(graph, node, edge);
    }
    for (size_t i = 0; i < graph->edges.count; i++) {
        uint8_t *flaws = &graph->flaws[i];
        if (*flaws & PLAIN)
            *flaws ^= graph->owned[graph->edges.items[i].target] ? PLAIN | WEAK_BORROWED : PLAIN;
    }
}

enum head_class {
    HEAD_UNOWNED,
    HEAD_OWNED,
    HEAD_PART,
    HEAD_CLASSES
};

size_t head_rank(const struct graph *graph, uint32_t block)
{
    enum head_class class = is_container_part(graph, block) ? HEAD_PART
                            : graph->owned[block]           ? HEAD_OWNED
                                                            : HEAD_UNOWNED;
    return (size_t) class * graph->kind_count + graph_kind(graph, block);
}

size_t head_ranks(const struct graph *graph)
{
    return (size_t)HEAD_CLASSES * graph->kind_count;
}
