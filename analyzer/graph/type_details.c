/* Finds how each listed type is known, which lines allocated its blocks, and which members hold
 * them. */
#include "graph/findings.h"

enum {
    /* A table that can be searched has use for more types than `top`. */
    TYPES_MIN = 200,
    /* Unless nothing is cut: how many lines a type has, and how many holders. */
    PARTS_MAX = 5,
};

/* A holder's members, by their numbers. */
struct tally_of_holder {
    uint32_t nearest, credited;
    struct amount amount;
};

/* The tallies of one type. Most blocks go to the same ones as its block before. */
struct counter {
    struct type_detail *detail;
    ARRAY(struct tally_of_holder) holders;
    struct map line_index, holder_index;
    struct line_share *line;
    struct tally_of_holder *holder;
    uint64_t line_key;
};

static void count_line(struct counter *counter, const struct graph *graph, uint32_t block)
{
    const struct block_class *class = graph_class(graph, block);
    if (!counter->line || counter->line_key != class->user_hash) {
        counter->line_key = class->user_hash;
        counter->line =
            array_keyed(&counter->detail->lines, &counter->line_index, counter->line_key);
        counter->line->stack = class->origin.stack;
    }
    amount_add(&counter->line->amount, graph_amount(graph, block));
}

static void count_holder(struct counter *counter, struct tally_of_holder one)
{
    struct tally_of_holder *tally = counter->holder;
    if (!tally || tally->nearest != one.nearest || tally->credited != one.credited)
        tally = counter->holder = array_keyed(&counter->holders, &counter->holder_index,
                                              map_pair(one.nearest, one.credited));
    amount_add(&one.amount, tally->amount);
    *tally = one;
}

static int by_line_bytes(const void *first, const void *second)
{
    const struct line_share *a = first, *b = second;
    return COMPARE(b->amount.bytes, a->amount.bytes) ?: COMPARE(a->stack, b->stack);
}

static int by_holder_bytes(const void *first, const void *second)
{
    const struct tally_of_holder *a = first, *b = second;
    return COMPARE(b->amount.bytes, a->amount.bytes) ?: COMPARE(a->nearest, b->nearest);
}

static void finish(struct counter *counter, const struct findings *findings)
{
    struct type_detail *detail = counter->detail;
    const struct member_name *names = findings->members.names.items;
    size_t top = MIN(findings->graph->top, PARTS_MAX);
    detail->line_count = detail->lines.count;
    array_sort(&detail->lines, by_line_bytes);
    array_trim(&detail->lines, shown_of(detail->line_count, top));
    detail->holder_count = counter->holders.count;
    array_sort(&counter->holders, by_holder_bytes);
    array_trim(&counter->holders, shown_of(detail->holder_count, top));
    ARRAY_EACH (tally, &counter->holders)
        array_push(&detail->holders, {names[tally->nearest], names[tally->credited],
                                      tally->nearest != tally->credited, tally->amount});
    array_trim(&detail->holders, detail->holders.count);
    array_free(&counter->holders);
    map_free(&counter->line_index);
    map_free(&counter->holder_index);
}

/* Returns, for each number of a type, the index of its detail plus one, or 0 if it has none. */
static uint32_t *list_types(const struct findings *findings)
{
    const struct graph *graph = findings->graph;
    struct details *details = findings->checkpoint->details;
    ARRAY_EACH (share, &findings->checkpoint->types)
        if (share->amount.blocks)
            array_push(&details->all_types, *share);
    types_mark_listed(&details->all_types, graph->top ? MAX(graph->top, TYPES_MIN) : 0);
    struct map index = {0};
    ARRAY_EACH (share, &details->all_types)
        if (share->is_listed)
            array_keyed(&details->types, &index, (uintptr_t)share->name)->share = *share;
    uint32_t *detail_of = allocate(typing_count(graph), sizeof *detail_of);
    for (uint32_t number = 0; number < typing_count(graph); number++)
        detail_of[number] = map_get(&index, (uintptr_t)typing_describe(graph, number).name);
    map_free(&index);
    return detail_of;
}

void type_details_find(struct findings *findings)
{
    const struct graph *graph = findings->graph;
    const struct held *held = findings->members.held;
    struct details *details = findings->checkpoint->details;
    AUTO_FREE uint32_t *detail_of = list_types(findings);
    AUTO_FREE uint32_t *credited =
        held ? members_credit(&findings->members, &findings->paths, false) : NULL;
    AUTO_FREE struct counter *counters = allocate(details->types.count, sizeof *counters);
    for (size_t i = 0; i < details->types.count; i++)
        counters[i].detail = &details->types.items[i];

    for (uint32_t block = 0; block < graph->block_count; block++) {
        uint32_t number = typing_number(graph, block);
        if (!detail_of[number])
            continue;
        struct counter *counter = &counters[detail_of[number] - 1];
        if (number)
            counter->detail->blocks_by_source[typing_source(graph, block)]++;
        count_line(counter, graph, block);
        if (held)
            count_holder(counter, (struct tally_of_holder){held[block].member, credited[block],
                                                           graph_amount(graph, block)});
    }
    for (size_t i = 0; i < details->types.count; i++)
        finish(&counters[i], findings);
}
