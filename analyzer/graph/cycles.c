#include "graph/cycles.h"

#include "graph/ownership.h"

/* In `marks`, for a block whose component is complete. */
#define DONE UINT32_MAX

struct cycle_shape {
    struct cycle cycle;
    uint32_t number;
    uint32_t start; /* the block that stands for its smallest cycle */
    size_t fewest;  /* how many blocks that has */
};

struct descent {
    uint32_t block, next_edge;
};

/* Gabow's search for strong components. A block's mark is its place on `open`, from 1. */
struct finder {
    struct cycles *cycles;
    const struct graph *graph;
    ARRAY(struct descent) descents;
    ARRAY(uint32_t) open;   /* blocks whose component is not yet complete */
    ARRAY(uint32_t) bounds; /* the marks at which the components on `open` begin */

    uint32_t component_count;
    struct map component_by_edge; /* the last that had an edge like this */
    ARRAY(struct cycle_shape) shapes;
    struct map shape_index;
};

/* How many nodes a container has, and which, does not change a cycle's shape. */
static uint64_t kind_in_cycle(const struct graph *graph, uint32_t block)
{
    return is_container_part(graph, block) ? UINT64_MAX : graph_kind(graph, block);
}

/* Returns the block that stands for a component, or NO_NODE if it is no cycle. `*key` gets a sum
 * over its different edges, so that neither their order nor their number matters. */
static uint32_t examine(struct finder *finder, uint32_t first_mark, uint64_t *key)
{
    const struct graph *graph = finder->graph;
    const uint32_t *marks = finder->cycles->marks;
    uint32_t start = NO_NODE, stamp = finder->component_count + 1;
    for (size_t i = first_mark - 1; i < finder->open.count; i++) {
        uint32_t block = finder->open.items[i];
        EDGES_EACH (edge, graph, block) {
            uint32_t mark = marks[edge->target];
            if (mark < first_mark || mark == DONE || !edge_can_hold(graph, edge))
                continue;
            struct edge_place place = typing_place(graph, block, edge);
            if (place.is_link)
                continue;
            uint64_t fields[] = {kind_in_cycle(graph, block), (uintptr_t)place.member,
                                 kind_in_cycle(graph, edge->target)};
            uint64_t hash = hash_bytes(0, fields, sizeof fields);
            uint32_t *last = map_slot(&finder->component_by_edge, hash);
            *key += *last == stamp ? 0 : hash;
            *last = stamp;
            if (start == NO_NODE || head_rank(graph, block) < head_rank(graph, start))
                start = block;
        }
    }
    return start;
}

static void close_component(struct finder *finder, uint32_t first_mark)
{
    struct cycles *cycles = finder->cycles;
    uint64_t key = 0;
    uint32_t start = examine(finder, first_mark, &key);
    size_t blocks = finder->open.count - (first_mark - 1);
    struct cycle_shape *shape = NULL;
    if (start != NO_NODE) {
        finder->component_count++;
        shape = array_keyed(&finder->shapes, &finder->shape_index, key);
        shape->number = shape - finder->shapes.items + 1;
        if (!shape->cycle.count++ || blocks < shape->fewest) {
            shape->start = start;
            shape->fewest = blocks;
        }
    }
    while (blocks--) {
        uint32_t block = finder->open.items[--finder->open.count];
        cycles->marks[block] = DONE;
        if (shape) {
            cycles->component[block] = finder->component_count;
            cycles->nearest[block] = shape->number;
        }
    }
}

static void descend(struct finder *finder, uint32_t block)
{
    array_push(&finder->open, block);
    array_push(&finder->bounds, finder->open.count);
    array_push(&finder->descents, {block, finder->graph->first_edge.items[block]});
    finder->cycles->marks[block] = finder->open.count;
}

static void search_from(struct finder *finder, uint32_t start)
{
    const struct graph *graph = finder->graph;
    const uint32_t *marks = finder->cycles->marks;
    for (descend(finder, start); finder->descents.count;) {
        struct descent *at = array_last(&finder->descents);
        if (at->next_edge == graph->first_edge.items[at->block + 1]) {
            if (*array_last(&finder->bounds) == marks[at->block])
                close_component(finder, finder->bounds.items[--finder->bounds.count]);
            finder->descents.count--;
            continue;
        }
        const struct edge *edge = &graph->edges.items[at->next_edge++];
        if (!paths_lost(finder->cycles->paths, edge->target) || !edge_can_hold(graph, edge))
            continue;
        if (!marks[edge->target])
            descend(finder, edge->target);
        while (*array_last(&finder->bounds) > marks[edge->target])
            finder->bounds.count--;
    }
}

/* Lists a cycle's blocks breadth-first from one of them, with marks that give each one's place in
 * the list, from 1. Returns the first hop back to the start. */
static struct hop walk_cycle(const struct cycles *cycles, uint32_t start, hop_list *walk)
{
    const struct graph *graph = cycles->paths->graph;
    struct hop back = {.edge = NO_NODE};
    array_push(walk, {NO_NODE, NO_NODE, start});
    cycles->marks[start] = 1;
    for (size_t next = 0; next < walk->count; next++) {
        uint32_t block = walk->items[next].block;
        EDGES_EACH (edge, graph, block) {
            struct hop hop = {block, edge - graph->edges.items, edge->target};
            if (cycles->component[hop.block] != cycles->component[start] ||
                !edge_can_hold(graph, edge) ||
                (!next && is_container_part(graph, block) &&
                 typing_place(graph, block, edge).is_link))
                continue;
            if (hop.block == start && back.edge == NO_NODE)
                back = hop;
            if (!cycles->marks[hop.block]) {
                array_push(walk, hop);
                cycles->marks[hop.block] = walk->count;
            }
        }
    }
    return back;
}

static void forget_walk(const struct cycles *cycles, hop_list *walk)
{
    ARRAY_EACH (hop, walk)
        cycles->marks[hop->block] = 0;
    array_free(walk);
}

static struct closing_edge take_loop(const struct cycles *cycles, const hop_list *walk,
                                     struct hop back, hop_list *hops)
{
    if (back.edge == NO_NODE)
        return (struct closing_edge){0};
    hop_list loop = {0};
    for (uint32_t block = back.source; block != back.block; block = array_last(&loop)->source)
        array_push(&loop, walk->items[cycles->marks[block] - 1]);
    array_reverse(&loop);
    array_append(hops, loop.items, loop.count);
    struct closing_edge closing = {loop.count + 1, step_of(cycles->paths->graph, back).pointer};
    array_free(&loop);
    return closing;
}

struct closing_edge cycles_go_round(const struct cycles *cycles, hop_list *hops)
{
    hop_list walk = {0};
    struct hop back = walk_cycle(cycles, array_last(hops)->block, &walk);
    struct closing_edge closing = take_loop(cycles, &walk, back, hops);
    forget_walk(cycles, &walk);
    return closing;
}

static void list_types(struct cycle *cycle, const struct graph *graph, const hop_list *walk)
{
    struct map numbers = {0}, names = {0};
    ARRAY_EACH (hop, walk) {
        if ((*map_slot(&numbers, typing_number(graph, hop->block)))++)
            continue;
        struct step step = step_of(graph, *hop);
        if (step.own_type && !step.is_inside && !(*map_slot(&names, (uintptr_t)step.own_type))++)
            array_push(&cycle->types, step.own_type);
    }
    map_free(&numbers);
    map_free(&names);
}

static void describe_shape(const struct cycles *cycles, struct cycle_shape *shape)
{
    const struct graph *graph = cycles->paths->graph;
    hop_list walk = {0}, hops = {0};
    struct hop back = walk_cycle(cycles, shape->start, &walk);
    array_push(&hops, walk.items[0]);
    shape->cycle.closing = take_loop(cycles, &walk, back, &hops);
    shape->cycle.steps = steps_of(graph, &hops, 1);
    list_types(&shape->cycle, graph, &walk);
    forget_walk(cycles, &walk);
    array_free(&hops);
}

static int by_loss(const void *first, const void *second)
{
    const struct cycle_shape *a = first, *b = second;
    return COMPARE(b->cycle.amount.bytes + b->cycle.behind.bytes,
                   a->cycle.amount.bytes + a->cycle.behind.bytes)
               ?: COMPARE(a->number, b->number);
}

/* Adds up each shape's blocks, and numbers the shapes anew, the largest first. */
static void rank_shapes(struct finder *finder, size_t first_lost)
{
    struct cycles *cycles = finder->cycles;
    const struct paths *paths = cycles->paths;
    assert(finder->shapes.items);
    for (size_t i = first_lost; i < paths->count; i++) {
        uint32_t block = paths->order[i], *nearest = &cycles->nearest[block];
        *nearest = *nearest ?: cycles->nearest[paths->visits[block].parent];
        struct cycle *cycle = *nearest ? &finder->shapes.items[*nearest - 1].cycle : NULL;
        if (cycle)
            amount_add(cycles->component[block] ? &cycle->amount : &cycle->behind,
                       graph_amount(paths->graph, block));
    }
    array_sort(&finder->shapes, by_loss);
    AUTO_FREE uint32_t *numbers = allocate(finder->shapes.count + 1, sizeof *numbers);
    ARRAY_EACH (shape, &finder->shapes)
        numbers[shape->number] = shape - finder->shapes.items + 1;
    for (size_t i = first_lost; i < paths->count; i++)
        cycles->nearest[paths->order[i]] = numbers[cycles->nearest[paths->order[i]]];
}

void cycles_find(struct cycles *cycles, const struct paths *paths, size_t first_lost,
                 cycle_list *shapes)
{
    size_t nodes = graph_nothing(paths->graph) + 1;
    *cycles = (struct cycles){paths, allocate(nodes, sizeof(uint32_t)),
                              allocate(nodes, sizeof(uint32_t)), allocate(nodes, sizeof(uint32_t))};
    struct finder finder = {cycles, .graph = paths->graph};
    for (size_t i = first_lost; i < paths->count; i++)
        if (!cycles->marks[paths->order[i]])
            search_from(&finder, paths->order[i]);
    for (size_t i = first_lost; i < paths->count; i++)
        cycles->marks[paths->order[i]] = 0;
    array_free(&finder.descents);
    array_free(&finder.open);
    array_free(&finder.bounds);
    map_free(&finder.component_by_edge);
    map_free(&finder.shape_index);

    if (finder.shapes.count)
        rank_shapes(&finder, first_lost);
    ARRAY_EACH (shape, &finder.shapes) {
        describe_shape(cycles, shape);
        array_push(shapes, shape->cycle);
    }
    array_free(&finder.shapes);
}

void cycles_free(struct cycles *cycles)
{
    free(cycles->component);
    free(cycles->nearest);
    free(cycles->marks);
}
