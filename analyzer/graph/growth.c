/* Splits each half of a difference by type, and by the member that holds it.
 *
 * The strings in the entries of a cache belong to the cache's member, not to the entry's, so a
 * block has the member of the block before it on its path. It has its own nearest member in two
 * cases: where that member is in a variable or in the only block of its type, such as the server;
 * and where a new block hangs from an old one, since that is where something grew. */
#include "graph/findings.h"

enum {
    /* A nearer member is listed below another if it has at least a tenth of that one's bytes. */
    SHARE_DIVISOR = 10,
    INNER_MAX = 3,
};

/* By type: whether it has one block, with one value in it. */
static bool *find_unique_types(const struct graph *graph)
{
    AUTO_FREE uint32_t *counts = allocate(typing_count(graph), sizeof *counts);
    for (uint32_t block = 0; block < graph->block_count; block++)
        counts[typing_number(graph, block)]++;
    bool *unique = allocate(typing_count(graph), sizeof *unique);
    for (uint32_t number = 1; number < typing_count(graph); number++) {
        struct block_type type = typing_describe(graph, number);
        unique[number] = counts[number] == 1 && !type.is_array && (!type.is_part || type.is_single);
    }
    return unique;
}

/* Returns, by node, the member that is credited with it. */
static uint32_t *credit_members(const struct findings *findings)
{
    const struct graph *graph = findings->graph;
    const struct paths *paths = &findings->paths;
    const struct held *held = findings->members.held;
    AUTO_FREE bool *unique = find_unique_types(graph);
    uint32_t *credited = allocate(graph_apex(graph), sizeof *credited);
    for (size_t i = 0; i < paths->count; i++) {
        uint32_t node = paths->order[i], parent = paths->visits[node].parent;
        if (node >= graph->block_count)
            continue;
        bool is_own = parent >= graph->block_count;
        if (!is_own && !paths_lost(paths, node))
            is_own = (held[node].is_direct && unique[typing_number(graph, parent)]) ||
                     (graph_class(graph, node)->is_new && !graph_class(graph, parent)->is_new);
        credited[node] = is_own ? held[node].member : credited[parent];
    }
    return credited;
}

/* The blocks of one set that have the same credited member and the same nearest one. */
struct pair {
    uint32_t credited, nearest;
    struct amount amount;
};

typedef ARRAY(struct pair) pair_list;

static int by_pair_bytes(const void *first, const void *second)
{
    const struct pair *a = first, *b = second;
    return COMPARE(b->amount.bytes, a->amount.bytes) ?: COMPARE(a->nearest, b->nearest);
}

static int by_member_bytes(const void *first, const void *second)
{
    const struct member_share *a = first, *b = second;
    return COMPARE(b->amount.bytes, a->amount.bytes);
}

static void list_members(const struct findings *findings, struct block_set *set, pair_list *pairs)
{
    const struct member_name *names = findings->members.names.items;
    struct map index = {0};
    array_sort(pairs, by_pair_bytes);
    ARRAY_EACH (pair, pairs) {
        struct member_share *share = array_keyed(&set->members, &index, pair->credited);
        share->member = names[pair->credited];
        amount_add(&share->amount, pair->amount);
    }
    ARRAY_EACH (pair, pairs) {
        struct member_share *share = array_keyed(&set->members, &index, pair->credited);
        if (pair->nearest != pair->credited && share->inner.count < INNER_MAX &&
            pair->amount.bytes >= MAX(share->amount.bytes / SHARE_DIVISOR, 1))
            array_push(&share->inner, {names[pair->nearest], .amount = pair->amount});
    }
    map_free(&index);
    array_sort(&set->members, by_member_bytes);
    size_t kept = graph_top(findings->graph, set->members.count);
    for (size_t i = kept; i < set->members.count; i++)
        array_free(&set->members.items[i].inner);
    array_trim(&set->members, kept);
}

static void list_types(const struct graph *graph, struct block_set *set,
                       const struct amount *amounts)
{
    struct map index = {0};
    for (uint32_t number = 0; number < typing_count(graph); number++) {
        if (!amounts[number].blocks)
            continue;
        const char *name = typing_describe(graph, number).name;
        struct type_share *share = array_keyed(&set->types, &index, (uintptr_t)name);
        share->name = name;
        amount_add(&share->amount, amounts[number]);
    }
    map_free(&index);
    graph_rank(graph, &set->types, types_by_bytes);
}

void growth_find(struct findings *findings)
{
    const struct graph *graph = findings->graph;
    struct difference *difference = &findings->checkpoint->difference;
    if (!findings->members.held)
        return;
    AUTO_FREE uint32_t *credited = credit_members(findings);
    AUTO_FREE struct amount *by_type = allocate(typing_count(graph), 2 * sizeof *by_type);
    pair_list pairs[2] = {0};
    struct map indices[2] = {0};
    for (uint32_t block = 0; block < graph->block_count; block++) {
        size_t added = graph_class(graph, block)->is_new;
        uint32_t nearest = findings->members.held[block].member;
        struct pair *pair =
            array_keyed(&pairs[added], &indices[added], map_pair(credited[block], nearest));
        *pair = (struct pair){credited[block], nearest, pair->amount};
        amount_add(&pair->amount, graph_amount(graph, block));
        amount_add(&by_type[added * typing_count(graph) + typing_number(graph, block)],
                   graph_amount(graph, block));
    }
    struct block_set *sets[] = {&difference->survivors, &difference->added};
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        list_members(findings, sets[i], &pairs[i]);
        list_types(graph, sets[i], &by_type[i * typing_count(graph)]);
        array_free(&pairs[i]);
        map_free(&indices[i]);
    }
}
