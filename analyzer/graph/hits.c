/* Counts each sentinel's hits by place, groups them, and finds the chains to the live ones. */
#include "format/hash.h"
#include "graph/findings.h"

static const enum place holder_places[] = {
    [HOLDER_GLOBAL] = PLACE_STATIC,   [HOLDER_THREAD_LOCAL] = PLACE_STATIC,
    [HOLDER_MAPPING] = PLACE_MAPPING, [HOLDER_STACK] = PLACE_STACK,
    [HOLDER_NOTHING] = PLACE_RESIDUE,
};

static int by_sentinel_and_node(const void *first, const void *second)
{
    const struct hit *a = first, *b = second;
    return COMPARE(a->sentinel, b->sentinel) ?: COMPARE(a->node, b->node);
}

static int by_place_and_weight(const void *first, const void *second)
{
    const struct hit_group *a = first, *b = second;
    return COMPARE(a->place, b->place) ?: COMPARE(b->blocks * b->size, a->blocks * a->size)
                                       ?: COMPARE(b->hits, a->hits);
}

static void count_in_block(struct findings *findings, struct map *groups, struct hit hit,
                           uint64_t count)
{
    struct sentinel *sentinel = &findings->checkpoint->sentinels.items[hit.sentinel];
    struct origin origin = graph_origin(findings->graph, hit.node);
    uint64_t size = findings->graph->blocks[hit.node].size;
    bool lost = paths_lost(&findings->paths, hit.node);
    sentinel->hits[PLACE_LIVE] += count;
    sentinel->unreachable += lost ? count : 0;
    sentinel->live_bytes += size;
    array_push(&findings->hit_blocks.items[hit.sentinel], {hit.node, count});

    uint64_t key[] = {hit.sentinel, origin.stack, graph_kind(findings->graph, hit.node), size,
                      lost};
    struct hit_group *group =
        array_keyed(&sentinel->groups, groups, hash_bytes(0, key, sizeof key));
    *group = (struct hit_group){PLACE_LIVE,       group->hits + count,
                                .origin = origin, .blocks = group->blocks + 1,
                                .size = size,     .unreachable = lost};
}

static void count_in_holder(struct findings *findings, struct hit hit, uint64_t count)
{
    struct sentinel *sentinel = &findings->checkpoint->sentinels.items[hit.sentinel];
    const struct holder *holder = graph_holder_at(findings->graph, hit.node);
    enum place place = holder_places[holder->kind];
    sentinel->hits[place] += count;
    array_push(&sentinel->groups, {place, count, .holder = *holder});
}

/* The list is cut for each place apart, so that no place with hits is left out. */
static void rank_groups(const struct graph *graph, struct sentinel *sentinel)
{
    size_t kept = 0, in_place[PLACES] = {0};
    array_sort(&sentinel->groups, by_place_and_weight);
    ARRAY_EACH (group, &sentinel->groups)
        if (in_place[group->place]++ < graph_top(graph, SIZE_MAX))
            sentinel->groups.items[kept++] = *group;
    array_trim(&sentinel->groups, kept);
}

void hits_count(struct findings *findings)
{
    struct checkpoint *checkpoint = findings->checkpoint;
    struct map groups = {0};
    array_extend(&findings->hit_blocks, checkpoint->sentinels.count);
    array_sort(&findings->hits, by_sentinel_and_node);
    const struct hit *hits = findings->hits.items;
    for (size_t first = 0, end = 1; end <= findings->hits.count; end++) {
        if (end < findings->hits.count && !by_sentinel_and_node(&hits[first], &hits[end]))
            continue;
        if (hits[first].node < findings->graph->block_count)
            count_in_block(findings, &groups, hits[first], end - first);
        else
            count_in_holder(findings, hits[first], end - first);
        first = end;
    }
    map_free(&groups);
    array_free(&findings->hits);

    for (size_t i = 0; i < checkpoint->sentinels.count; i++) {
        struct sentinel *sentinel = &checkpoint->sentinels.items[i];
        rank_groups(findings->graph, sentinel);
        chains_build(&sentinel->chains, &findings->paths, &findings->hit_blocks.items[i]);
    }
}
