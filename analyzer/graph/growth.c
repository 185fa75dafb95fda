/* Splits each half of a difference by type, and by the member that is credited with it. */
#include "graph/findings.h"

enum {
    /* A nearer member is listed below another if it has at least a tenth of that one's bytes. */
    SHARE_DIVISOR = 10,
    INNER_MAX = 3,
};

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
    set->member_count = set->members.count;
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
    AUTO_FREE uint32_t *credited = members_credit(&findings->members, &findings->paths, true);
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
