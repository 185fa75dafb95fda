#include "graph/steps.h"

#include "graph/typing.h"

static struct pointer_facts pointer_of(const struct graph *graph, struct hop hop,
                                       struct edge_place place)
{
    if (hop.edge == NO_NODE)
        return (struct pointer_facts){0};
    const struct edge *edge = &graph->edges.items[hop.edge];
    struct offsets offsets = graph_offsets(graph, edge);
    return (struct pointer_facts){offsets.offset,
                                  offsets.interior,
                                  typing_member(graph, hop.source, edge),
                                  place.member,
                                  place.container,
                                  place.is_single,
                                  place.is_link,
                                  place.is_python && place.owner,
                                  place.is_python || typing_agrees(graph, &place, edge)};
}

struct step step_of(const struct graph *graph, struct hop hop)
{
    struct edge_place place = {0};
    if (hop.edge != NO_NODE)
        place = typing_place(graph, hop.source, &graph->edges.items[hop.edge]);
    struct pointer_facts pointer = pointer_of(graph, hop, place);
    struct block_type type = typing_describe(graph, typing_number(graph, hop.block));
    return (struct step){pointer,
                         graph_origin(graph, hop.block),
                         graph->blocks[hop.block].size,
                         type.name,
                         type.is_single && type.element ? type.element : type.name,
                         .is_inside = type.is_part ? !type.is_single
                                                   : pointer.container && !pointer.is_single,
                         .brief = place.brief,
                         .repeats = 1};
}

/* A run of blocks of one kind. */
struct stretch {
    size_t first;
    uint64_t length;
};

step_list steps_of(const struct graph *graph, const hop_list *hops, size_t apart)
{
    ARRAY(struct stretch) stretches = {0};
    for (size_t i = 0; i < hops->count; i++) {
        const struct hop *hop = &hops->items[i];
        if (!i || i == apart || graph_kind(graph, hop->block) != graph_kind(graph, hop[-1].block))
            array_push(&stretches, {.first = i});
        array_last(&stretches)->length++;
    }

    step_list steps = {0};
    uint64_t skipped = 0;
    for (size_t i = 0; i < stretches.count; i++) {
        const struct stretch *stretch = &stretches.items[i];
        if (i >= END_STEPS && i + END_STEPS < stretches.count) {
            skipped += stretch->length;
            continue;
        }
        struct step step = step_of(graph, hops->items[stretch->first]);
        step.repeats = stretch->length;
        step.skipped = skipped;
        skipped = 0;
        array_push(&steps, step);
    }
    array_free(&stretches);
    return steps;
}
