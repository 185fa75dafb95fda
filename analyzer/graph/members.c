#include "graph/members.h"

#include "graph/typing_python.h"

enum {
    PREFETCH_DISTANCE = 8
};

struct finder {
    const struct graph *graph;
    struct members members;
    struct map index;
    struct block_type *types; /* by number */
};

static uint32_t number_of(struct finder *finder, uint32_t root, struct member_name name)
{
    /* The path and the owner decide the container. */
    uint64_t key = hash_number(hash_number((uintptr_t)name.owner + root) + (uintptr_t)name.path);
    struct member_name *known =
        array_keyed(&finder->members.names, &finder->index, key + name.offset);
    if (!name.owner)
        name.holder = *graph_holder_at(finder->graph, root);
    *known = name;
    return known - finder->members.names.items;
}

static enum holding holding_of(const struct edge_place *place, const struct block_type *source,
                               const struct block_type *target)
{
    if (target->is_part && !target->is_single)
        return HELD_INSIDE;
    if (place->container)
        return place->is_single ? HELD_AS_VALUE : HELD_INSIDE;
    if (place->is_link)
        return source->is_single ? HELD_AS_VALUE : HELD_INSIDE;
    return place->member ? HELD_AS_VALUE : HELD_UNKNOWN;
}

static struct held follow(struct finder *finder, uint32_t block, const struct visit *visit)
{
    const struct graph *graph = finder->graph;
    struct held held = {.member = finder->members.held[visit->parent].member};
    if (visit->edge == NO_NODE)
        return held;
    const struct edge *edge = &graph->edges.items[visit->edge];
    bool from_root = visit->parent >= graph->block_count;
    const struct block_type *source =
        &finder->types[from_root ? 0 : typing_number(graph, visit->parent)];
    const struct block_type *target = &finder->types[typing_number(graph, block)];
    struct edge_place place = typing_place(graph, visit->parent, edge);
    held.how = holding_of(&place, source, target);

    if (from_root ? !place.member : source->name == target->name)
        return held;
    struct member_name name = {.container = place.container ?: place.value_type,
                               .is_python = place.is_python};
    if (from_root) {
        name.path = place.member;
    } else if (place.owner) {
        name.owner = place.owner;
        name.path = place.own_member;
    } else if (!place.member && source->name && source->name == source->subject &&
               !source->is_part) {
        name = (struct member_name){source->name, .offset = graph_offsets(graph, edge).offset};
    } else {
        return held;
    }
    held.member = number_of(finder, from_root ? visit->parent : 0, name);
    held.is_direct = true;
    held.is_variable = place.is_variable;
    /* A coroutine's local has the same name whether or not the coroutine is running. */
    if (place.is_local)
        finder->members.names.items[held.member] =
            (struct member_name){.path = "",
                                 .container = name.container,
                                 .holder = python_local(name.owner, name.path),
                                 .is_python = true};
    return held;
}

/* Starts the cache misses of the nodes that come later in the order. */
static ALWAYS_INLINE void look_ahead(const struct paths *paths, const struct held *held,
                                     size_t place)
{
    const struct graph *graph = paths->graph;
    if (place + 2 * (size_t)PREFETCH_DISTANCE >= paths->count || !graph->type_of)
        return;
    uint32_t later = paths->order[place + 2 * (size_t)PREFETCH_DISTANCE];
    __builtin_prefetch(&paths->visits[later]);
    __builtin_prefetch(&held[later]);
    __builtin_prefetch(&graph->type_of[MIN(later, graph->block_count)]);
    const struct visit *visit = &paths->visits[paths->order[place + PREFETCH_DISTANCE]];
    if (visit->edge == NO_NODE)
        return;
    __builtin_prefetch(&graph->edges.items[visit->edge]);
    __builtin_prefetch(&held[visit->parent]);
    __builtin_prefetch(&graph->type_of[MIN(visit->parent, graph->block_count)]);
}

static bool has_types(const struct graph *graph)
{
    ARRAY_EACH (holder, &graph->holders)
        if (holder->type)
            return true;
    return typing_count(graph) > 1;
}

struct members members_find(const struct paths *paths)
{
    const struct graph *graph = paths->graph;
    if (!has_types(graph))
        return (struct members){0};
    AUTO_FREE struct block_type *types = allocate(typing_count(graph), sizeof *types);
    for (uint32_t number = 0; number < typing_count(graph); number++)
        types[number] = typing_describe(graph, number);
    struct finder finder = {graph, .types = types};
    struct held *held = finder.members.held = allocate(graph_apex(graph), sizeof *held);
    for (uint32_t node = graph->block_count; node < graph_apex(graph); node++)
        held[node].member = number_of(&finder, node, (struct member_name){0});
    for (size_t i = 0; i < paths->count; i++) {
        uint32_t node = paths->order[i];
        look_ahead(paths, held, i);
        if (node < graph->block_count)
            held[node] = follow(&finder, node, &paths->visits[node]);
    }
    map_free(&finder.index);
    return finder.members;
}

/* By type: whether it has one block, with one value in it. */
static bool *find_unique_types(const struct graph *graph)
{
    AUTO_FREE uint32_t *counts = allocate(typing_count(graph), sizeof *counts);
    for (uint32_t block = 0; block < graph->block_count; block++)
        counts[typing_number(graph, block)]++;
    bool *unique = allocate(typing_count(graph), sizeof *unique);
    for (uint32_t number = 1; number < typing_count(graph); number++) {
        uint32_t whole = typing_describe(graph, number).whole;
        struct block_type type = typing_describe(graph, whole);
        unique[number] = counts[whole] == 1 && !type.is_array && (!type.is_part || type.is_single);
    }
    return unique;
}

uint32_t *members_credit(const struct members *members, const struct paths *paths, bool by_age)
{
    const struct graph *graph = paths->graph;
    const struct held *held = members->held;
    AUTO_FREE bool *unique = find_unique_types(graph);
    uint32_t *credited = allocate(graph_apex(graph), sizeof *credited);
    for (size_t i = 0; i < paths->count; i++) {
        uint32_t node = paths->order[i], parent = paths->visits[node].parent;
        if (node >= graph->block_count)
            continue;
        bool is_own = parent >= graph->block_count;
        if (!is_own && !paths_lost(paths, node))
            is_own =
                held[node].is_variable ||
                (held[node].is_direct && unique[typing_number(graph, parent)]) ||
                (by_age && graph_class(graph, node)->is_new && !graph_class(graph, parent)->is_new);
        credited[node] = is_own ? held[node].member : credited[parent];
    }
    return credited;
}

void members_free(struct members *members)
{
    free(members->held);
    array_free(&members->names);
    members->held = NULL;
}
