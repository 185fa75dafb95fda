/* Picks the blocks that a command wants the chains to, by their origin and their type. */
#include "graph/findings.h"
#include "model/type_pattern.h"

/* A damaged type may derive from itself. */
enum {
    BASES_MAX = 256
};

struct container_matcher {
    const char *pattern;
    struct map answers; /* by name: 1 for no, 2 for yes */
};

static bool is_asked_container(struct container_matcher *matcher, const char *name)
{
    uint32_t *answer = map_slot(&matcher->answers, (uintptr_t)name);
    *answer = *answer ?: 1U + type_pattern_names(matcher->pattern, name);
    return *answer == 2;
}

/* A string or a vector is seldom a block itself. Whoever asks for one means its buffer or nodes. */
static void mark_insides(const struct findings *findings, bool *marks)
{
    const struct graph *graph = findings->graph;
    struct container_matcher matcher = {.pattern = findings->wishes.type};
    for (size_t i = 0; i < findings->paths.count; i++) {
        uint32_t node = findings->paths.order[i];
        const struct visit *visit = &findings->paths.visits[node];
        if (node >= graph->block_count || visit->edge == NO_NODE)
            continue;
        struct edge_place place =
            typing_place(graph, visit->parent, &graph->edges.items[visit->edge]);
        marks[node] = place.container ? is_asked_container(&matcher, place.container)
                                      : place.is_link && marks[visit->parent];
    }
    map_free(&matcher.answers);
}

/* Whether a class, or a part's payload, derives from the one that is asked for. */
static bool has_asked_base(const char *pattern, const struct type *type, unsigned *steps)
{
    ARRAY_EACH (member, &type->members) {
        const struct type *inner = member->type;
        if ((member->name && !member->is_payload) || !inner || inner->kind != TYPE_STRUCT ||
            inner->flags & TYPE_CONTAINER || !inner->name)
            continue;
        if (++*steps > BASES_MAX)
            break;
        if (type_pattern_names(pattern, inner->name) || has_asked_base(pattern, inner, steps))
            return true;
    }
    return false;
}

static bool *mark_asked_type(const struct findings *findings)
{
    const struct graph *graph = findings->graph;
    bool *marks = allocate(graph_apex(graph), sizeof *marks);
    mark_insides(findings, marks);
    AUTO_FREE bool *takes = allocate(typing_count(graph), sizeof *takes);
    for (uint32_t number = 1; number < typing_count(graph); number++) {
        struct block_type type = typing_describe(graph, number);
        takes[number] = type_pattern_takes(findings->wishes.type, type.name) ||
                        has_asked_base(findings->wishes.type, type.layout, &(unsigned){0});
    }
    for (uint32_t block = 0; block < graph->block_count; block++) {
        marks[block] |= takes[typing_number(graph, block)];
        findings->checkpoint->has_asked_type |= marks[block];
    }
    return marks;
}

chain_ends asked_find(const struct findings *findings)
{
    const struct graph *graph = findings->graph;
    chain_ends ends = {0};
    AUTO_FREE bool *is_of_type = findings->wishes.type ? mark_asked_type(findings) : NULL;
    if (!array_find(&graph->classes, is_asked, true))
        return ends;
    for (uint32_t block = 0; block < graph->block_count; block++)
        if (graph_class(graph, block)->is_asked && (!is_of_type || is_of_type[block]))
            array_push(&ends, {.block = block});
    return ends;
}

uint64_t asked_retained_bytes(const struct findings *findings)
{
    const struct graph *graph = findings->graph;
    CLEANUP(dominators_free)
    struct dominator_tree tree = dominators_find(graph, findings->paths.weaknesses);
    dominators_add_lost(&tree, &findings->paths);
    AUTO_FREE bool *is_retained = allocate(graph_apex(graph) + 1, sizeof *is_retained);
    ARRAY_EACH (end, &findings->asked)
        is_retained[end->block] = true;
    uint64_t bytes = 0;
    for (uint32_t rank = 1; rank < tree.count; rank++) {
        uint32_t node = tree.nodes[rank];
        is_retained[node] |= is_retained[tree.nodes[tree.dominators[rank]]];
        bytes += is_retained[node] ? graph_amount(graph, node).bytes : 0;
    }
    return bytes;
}
