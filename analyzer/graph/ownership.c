#include "graph/ownership.h"

#include "graph/typing_python.h"

/* Whether it is a link in a list or a tree, and so only a way to what the list's owner has. */
static bool is_node(const struct type *type)
{
    ARRAY_EACH (member, &type->members)
        if (member->type && member->type->kind == TYPE_POINTER && member->type->target == type)
            return true;
    return type->flags & TYPE_PART;
}

unsigned holder_weakness(const struct holder *holder)
{
    if (holder->kind == HOLDER_NAMED || holder->kind == HOLDER_GLOBAL)
        return 0;
    if (holder->kind == HOLDER_EXEMPTION)
        return WEAK_EXEMPT;
    if (holder_is_earlier(holder) && holder->type && is_node(holder->type))
        return 2;
    if (holder->variable || holder->type)
        return 1;
    if (holder_is_earlier(holder)) /* Much of it is free, and has stale pointers. */
        return WEAK_ANONYMOUS + 1;
    if (holder->kind == HOLDER_THREAD_LOCAL || holder->kind == HOLDER_MAPPING)
        return 2;
    return WEAK_ANONYMOUS + (holder->kind == HOLDER_STACK ? 2 : 3);
}

bool is_container_part(const struct graph *graph, uint32_t block)
{
    return graph->is_part[typing_number(graph, block)];
}

/* Whether a pointer leads from a container's part back to the container itself, as the one in the
 * last node of a std::list does. */
static bool is_link_back(const struct graph *graph, const struct edge *edge,
                         const struct edge_place *place)
{
    return place->is_link && !place->is_single && !typing_agrees(graph, place, edge) &&
           (typing_number(graph, edge->target) ? !is_container_part(graph, edge->target)
                                               : edge->interior != 0);
}

/* What a pointer is in its own block. Some have a flaw only if its target has a better one. */
enum pointer_role {
    POINTER_PLAIN,
    POINTER_INTERIOR,
    POINTER_POOR_LOCAL,
    POINTER_DATA, /* a word among bytes or small numbers */
    POINTER_IDLE,
    /* The rest are a container's own. Only those of the last role that a block has are believed. */
    POINTER_UNSURE_INTERIOR,
    POINTER_UNSURE, /* it may be a stale word, as in the room for a short string */
    POINTER_SURE,   /* its target is what the container should have there */
};

struct type_facts {
    bool is_single_part;
    const char *container; /* of a part: one whose own pointer surely leads to such a block */
};

struct judge {
    struct graph *graph;
    struct type_facts *types; /* by number */
    uint8_t *best_roles;      /* by block */
    bool any_is_owned;        /* if not, no cache miss need be spent on asking */
};

static struct type_facts *facts_of(const struct judge *judge, uint32_t node)
{
    const struct graph *graph = judge->graph;
    return &judge->types[node < graph->block_count ? typing_number(graph, node) : 0];
}

/* Whether it is in a local variable that is unlikely to own the block: one that points at only a
 * part of it, `this`, or a number, which is mostly stack that has not been set yet. */
static bool is_poor_local(const struct graph *graph, uint32_t source, const struct edge *edge,
                          const struct edge_place *place)
{
    const struct holder *holder =
        source < graph->block_count ? NULL : graph_holder_at(graph, source);
    if (!holder || !holder->type || !holder_is_local(holder))
        return false;
    if (!typing_agrees(graph, place, edge))
        return edge->interior || place->is_scalar;
    if (holder->variable &&
        (!strcmp(holder->variable, "this") || !strcmp(holder->variable, "self")))
        return true;
    const struct type *declared = holder->type->kind == TYPE_POINTER ? holder->type->target : NULL;
    return declared && declared->kind == TYPE_STRUCT && !(declared->flags & TYPE_POLYMORPHIC) &&
           declared->name != typing_describe(graph, typing_number(graph, edge->target)).subject;
}

static enum pointer_role role_of(const struct judge *judge, uint32_t source,
                                 const struct edge *edge, const struct edge_place *place)
{
    bool is_empty_list = source == edge->target && place->container && !place->is_single;
    if (place->is_weak || is_empty_list || is_link_back(judge->graph, edge, place))
        return POINTER_IDLE;
    if (!place->container && !place->is_link) {
        if (is_poor_local(judge->graph, source, edge, place))
            return POINTER_POOR_LOCAL;
        if (place->is_scalar && !place->member)
            return POINTER_DATA;
        return edge->interior && !typing_agrees(judge->graph, place, edge) ? POINTER_INTERIOR
                                                                           : POINTER_PLAIN;
    }
    bool is_to_control_block = place->is_single && facts_of(judge, edge->target)->is_single_part;
    if (typing_agrees(judge->graph, place, edge) || is_to_control_block)
        return POINTER_SURE;
    return edge->interior ? POINTER_UNSURE_INTERIOR : POINTER_UNSURE;
}

static enum pointer_role examine(struct judge *judge, uint32_t source, const struct edge *edge)
{
    struct edge_place place = typing_place(judge->graph, source, edge);
    enum pointer_role role = role_of(judge, source, edge, &place);
    if (role <= POINTER_IDLE)
        return role;
    judge->graph->owned[edge->target] = judge->any_is_owned = true;
    raise_to(&judge->best_roles[edge->target], role);
    if (role == POINTER_SURE && place.container && is_container_part(judge->graph, edge->target))
        facts_of(judge, edge->target)->container = place.container;
    return role;
}

/* As a hash table's buckets and its nodes are. */
static bool are_parts_of_one_type(const struct judge *judge, uint32_t first, uint32_t second)
{
    const char *container = facts_of(judge, first)->container;
    return container && container == facts_of(judge, second)->container;
}

static unsigned flaws_of(const struct judge *judge, uint32_t source, const struct edge *edge,
                         enum pointer_role role)
{
    const bool *owned = judge->graph->owned;
    unsigned borrowed = judge->any_is_owned && owned[edge->target] ? WEAK_BORROWED : 0;
    switch (role) {
    case POINTER_PLAIN:
        return borrowed;
    case POINTER_INTERIOR:
        return borrowed | WEAK_INTERIOR;
    case POINTER_POOR_LOCAL: /* An unnamed word that points at the block's start tells more. */
        return borrowed | WEAK_INTERIOR | WEAK_ANONYMOUS;
    case POINTER_DATA: /* The program's own array of bytes may be storage for objects. */
        return owned[source] ? WEAK_IDLE : borrowed | (edge->interior ? WEAK_INTERIOR : 0);
    case POINTER_IDLE:
        return WEAK_IDLE;
    default:
        return role == judge->best_roles[edge->target] ||
                       are_parts_of_one_type(judge, source, edge->target)
                   ? 0
                   : WEAK_IDLE;
    }
}

static void find_parts(struct judge *judge)
{
    struct graph *graph = judge->graph;
    for (uint32_t number = 0; number < typing_count(graph); number++) {
        struct block_type type = typing_describe(graph, number);
        judge->types[number].is_single_part = type.is_single;
        graph->is_part[number] = type.is_part && !type.is_single;
    }
}

/* A named root's pointer is the program's word, so it has no flaw. */
static bool is_judged(const struct graph *graph, uint32_t source, const struct edge *edge)
{
    return edge->target < graph->block_count &&
           (source < graph->block_count || graph_holder_at(graph, source)->kind != HOLDER_NAMED);
}

void ownership_find(struct graph *graph)
{
    AUTO_FREE struct type_facts *types = allocate(typing_count(graph), sizeof *types);
    AUTO_FREE uint8_t *best_roles = allocate(graph->block_count, sizeof *best_roles);
    struct judge judge = {graph, types, .best_roles = best_roles};
    graph->is_part = allocate(typing_count(graph), sizeof *graph->is_part);
    graph->flaws = allocate(graph->edges.count, sizeof *graph->flaws);
    graph->owned = allocate(graph_apex(graph), sizeof *graph->owned);
    find_parts(&judge);

    /* Until every block's owners are known, `flaws` has the roles. */
    for (uint32_t node = 0; node < graph_apex(graph); node++)
        EDGES_EACH (edge, graph, node)
            if (is_judged(graph, node, edge))
                graph->flaws[edge - graph->edges.items] = examine(&judge, node, edge);
    for (uint32_t node = 0; node < graph_apex(graph); node++) {
        EDGES_EACH (edge, graph, node) {
            uint8_t *flaws = &graph->flaws[edge - graph->edges.items];
            if (is_judged(graph, node, edge) && !typing_python_flaws(graph, node, edge, flaws))
                *flaws = flaws_of(&judge, node, edge, *flaws);
        }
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
