#include "graph/shapes.h"

#include "graph/ownership.h"

enum {
    /* A kind that comes again within this many steps closes a loop, as in a tree of maps. */
    LOOP_STEPS_MAX = 8
};

void shapes_start(struct shapes *shapes, const struct paths *paths, const struct cycles *cycles)
{
    const struct graph *graph = paths->graph;
    *shapes = (struct shapes){paths, cycles, allocate(graph_apex(graph), sizeof *shapes->memos),
                              .entered_at =
                                  cycles ? allocate(graph->block_count, sizeof(uint32_t)) : NULL};
    array_add(&shapes->list);
}

void shapes_free(struct shapes *shapes)
{
    free(shapes->memos);
    free(shapes->entered_at);
    array_free(&shapes->list);
    array_free(&shapes->waiting);
    map_free(&shapes->index);
}

static struct shape *shape_at(const struct shapes *shapes, uint32_t number)
{
    return &shapes->list.items[number];
}

static uint32_t shape_for(struct shapes *shapes, struct shape_key key, uint32_t node)
{
    uint32_t *number = map_slot(&shapes->index, hash_bytes(0, &key, sizeof key));
    if (!*number) {
        *number = shapes->list.count;
        array_push(&shapes->list, {key, .first = node});
    }
    return *number;
}

static void note_recursion(struct shape *shape, enum recursion recursion, const char *link)
{
    if (!shape->branch.recursion) {
        shape->branch.recursion = recursion;
        shape->branch.link = link;
    }
}

/* The shape above that this one would only repeat, or else the shape for the key. */
static uint32_t extend(struct shapes *shapes, struct shape_key key, uint32_t block)
{
    uint32_t earlier = key.parent;
    for (int i = 0; i < LOOP_STEPS_MAX && earlier; i++) {
        struct shape *shape = shape_at(shapes, earlier);
        if (shape->key.kind == key.kind && shape->key.cycle == key.cycle &&
            (key.kind != ANY_PART ||
             (shape->key.member == key.member && shape->key.container == key.container))) {
            bool is_linked = !i && key.kind != ANY_PART;
            note_recursion(shape, is_linked ? RECURSION_LINKED : RECURSION_NESTED, key.member);
            return earlier;
        }
        earlier = shape->key.parent;
    }
    return shape_for(shapes, key, block);
}

static bool has_type_of(const struct shapes *shapes, uint32_t number, uint32_t block)
{
    const struct graph *graph = shapes->paths->graph;
    const struct shape *shape = shape_at(shapes, number);
    return shape->key.parent && shape->key.kind != ANY_PART && typing_number(graph, block) &&
           typing_number(graph, shape->first) == typing_number(graph, block);
}

static struct edge_place place_of(const struct shapes *shapes, struct hop hop)
{
    const struct graph *graph = shapes->paths->graph;
    if (hop.edge == NO_NODE)
        return (struct edge_place){0};
    const struct edge *edge = &graph->edges.items[hop.edge];
    struct edge_place place = typing_place(graph, hop.source, edge);
    return edge_can_hold(graph, edge) || place.is_weak ? place : (struct edge_place){0};
}

static uint32_t container_of(struct shapes *shapes, struct shape_key key, uint32_t part)
{
    const struct graph *graph = shapes->paths->graph;
    /* If the container is not known, as on a stack, the part's type must tell it from others. */
    key.container = key.container ?: typing_describe(graph, typing_number(graph, part)).name;
    return extend(
        shapes, (struct shape_key){key.member, key.container, key.parent, .kind = ANY_PART}, part);
}

/* The shape of a block whose parent has one. */
static uint32_t shape_after(struct shapes *shapes, struct hop hop, struct edge_place place)
{
    const struct graph *graph = shapes->paths->graph;
    const struct cycles *cycles = shapes->cycles;
    const struct shape_key before = shape_at(shapes, shapes->memos[hop.source].shape)->key;
    struct shape_key key = {
        place.member, place.container, shapes_shown_for(shapes, hop.source),
        graph_kind(graph, hop.block),
        .cycle = cycles && cycles->component[hop.block] ? cycles->nearest[hop.block] : 0};

    bool stays_inside = place.is_link && before.is_part;
    if (stays_inside || is_container_part(graph, hop.block)) {
        uint32_t container = stays_inside ? key.parent : container_of(shapes, key, hop.block);
        return shape_for(shapes, (struct shape_key){.parent = container, key.kind, key.cycle, true},
                         hop.block);
    }
    /* By way of its control block, a smart pointer leads where it also leads directly. */
    if (place.is_link && before.container)
        key = (struct shape_key){before.member, before.container, before.parent, key.kind,
                                 .cycle = key.cycle};
    /* In a list whose nodes are of several kinds, their order would make shapes without end. */
    if (has_type_of(shapes, key.parent, hop.block) && before.kind != key.kind &&
        has_type_of(shapes, before.parent, hop.block)) {
        note_recursion(shape_at(shapes, key.parent), RECURSION_LINKED, key.member);
        key.parent = before.parent;
    }
    return extend(shapes, key, hop.block);
}

static uint64_t offset_of(const struct paths *paths, uint32_t block)
{
    uint32_t edge = paths->visits[block].edge;
    return edge == NO_NODE ? 0
                           : graph_offsets(paths->graph, &paths->graph->edges.items[edge]).offset;
}

static void count_block(struct shapes *shapes, uint32_t block)
{
    const struct paths *paths = shapes->paths;
    const struct graph *graph = paths->graph;
    struct shape *shape = shape_at(shapes, shapes->memos[block].shape);
    struct branch *branch = &shape->branch;
    amount_add(&branch->blocks, graph_amount(graph, block));
    branch->sizes_differ |= graph->blocks[block].size != graph->blocks[shape->first].size;
    /* The pointers that link a list's nodes are not the one that leads to it. */
    if (!branch->recursion && !branch->offsets_differ)
        branch->offsets_differ = offset_of(paths, block) != offset_of(paths, shape->first);
}

static void note_cycle(struct shapes *shapes, struct hop hop)
{
    const uint32_t *component = shapes->cycles->component;
    if (component[hop.block] == component[hop.source]) {
        shapes->entered_at[hop.block] = shapes->entered_at[hop.source];
    } else {
        shapes->entered_at[hop.block] = shapes->memos[hop.block].shape;
        shape_at(shapes, shapes_shown_for(shapes, hop.block))->branch.cycles++;
    }
}

static struct memo find_memo(struct shapes *shapes, uint32_t end)
{
    const struct paths *paths = shapes->paths;
    uint32_t node = end;
    for (; !shapes->memos[node].shape && node < paths->graph->block_count;
         node = paths->visits[node].parent)
        array_push(&shapes->waiting, node);
    if (!shapes->memos[node].shape)
        shapes->memos[node].shape =
            shape_for(shapes, (struct shape_key){.kind = graph_kind(paths->graph, node)}, node);

    while (shapes->waiting.count) {
        struct hop hop = hop_to(paths, shapes->waiting.items[--shapes->waiting.count]);
        shapes->memos[hop.block] = (struct memo){shape_after(shapes, hop, place_of(shapes, hop)),
                                                 shapes->memos[hop.source].length + 1};
        count_block(shapes, hop.block);
        if (shapes->cycles && shapes->cycles->component[hop.block])
            note_cycle(shapes, hop);
    }
    return shapes->memos[end];
}

void shapes_add_end(struct shapes *shapes, uint32_t block, uint64_t hits)
{
    struct memo memo = find_memo(shapes, block);
    struct amount amount = graph_amount(shapes->paths->graph, block);
    struct branch *branch = &shape_at(shapes, shapes_shown_for(shapes, block))->branch;
    amount_add(&branch->held, amount);
    amount_add(&branch->ends, amount);

    uint32_t entry = shapes->cycles ? shapes->entered_at[block] : 0;
    struct chain_tally *chain = &shape_at(shapes, entry ?: memo.shape)->chain;
    if (!chain->amount.blocks || memo.length < chain->shortest) {
        chain->block = block;
        chain->shortest = memo.length;
    }
    raise_to(&chain->longest, memo.length);
    amount_add(&chain->amount, amount);
    chain->hits += hits;
}

/* Whether a pointer from a block or a root on some path is one of a container that has a shape. */
static bool enters_known_container(const struct shapes *shapes, struct hop hop,
                                   struct edge_place place)
{
    struct shape_key key = {place.member, place.container, shapes_shown_for(shapes, hop.source),
                            .kind = ANY_PART};
    bool is_on_path =
        shapes->memos[hop.source].length || hop.source >= graph_nothing(shapes->paths->graph);
    return is_on_path && map_get(&shapes->index, hash_bytes(0, &key, sizeof key));
}

void shapes_complete_containers(struct shapes *shapes)
{
    const struct paths *paths = shapes->paths;
    const struct graph *graph = paths->graph;
    if (!array_find(&shapes->list, key.kind, ANY_PART))
        return;
    for (size_t i = 0; i < paths->count; i++) {
        uint32_t block = paths->order[i];
        if (block >= graph->block_count || shapes->memos[block].shape ||
            !is_container_part(graph, block))
            continue;
        struct hop hop = hop_to(paths, block);
        uint32_t before = shapes->memos[hop.source].shape;
        if (!before)
            continue;
        struct edge_place place = place_of(shapes, hop);
        if ((place.is_link && shape_at(shapes, before)->key.is_part) ||
            enters_known_container(shapes, hop, place)) {
            shapes->memos[block].shape = shape_after(shapes, hop, place);
            count_block(shapes, block);
        }
    }
}
