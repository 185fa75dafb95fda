/* Lists the tree of holders with its smaller entries, with the line that allocated each, and with
 * what it takes to account for every byte. */
#include "graph/holders.h"

enum {
    /* Beyond a report's entries, a nested one is listed if it has this part of all the bytes. */
    HEAP_DIVISOR = 1000,
    /* In a tree of no more entries than this, it need not. */
    SMALL_TREE = 300,
};

/* The blocks of one group that one line allocated. */
struct tally_of_line {
    uint32_t group;
    uint64_t line; /* a class's user_hash */
    struct line_share share;
};

/* What is known of a group beside its figures. */
struct facts {
    struct amount own;
    bool is_cut_below;
    struct line_share largest_line;
    uint32_t line_count;
    uint32_t last_tally; /* its index plus one; most blocks have the line of the one before */
    type_shares own_types;
    struct type_share *last_type; /* likewise */
    uint32_t last_type_number;
};

struct lister {
    const struct grouping *grouping;
    struct details *details;
    struct facts *facts; /* by group */
    ARRAY(struct tally_of_line) tallies;
    struct map index, type_index;
};

static void count_line(struct lister *lister, uint32_t group, uint32_t block)
{
    const struct graph *graph = lister->grouping->findings->graph;
    const struct block_class *class = graph_class(graph, block);
    struct facts *facts = &lister->facts[group];
    struct tally_of_line *tally =
        facts->last_tally ? array_at(&lister->tallies, facts->last_tally - 1) : NULL;
    if (!tally || tally->line != class->user_hash) {
        tally =
            array_keyed(&lister->tallies, &lister->index, hash_number(class->user_hash) + group);
        facts->last_tally = tally - lister->tallies.items + 1;
    }
    if (!tally->share.amount.blocks)
        *tally =
            (struct tally_of_line){group, class->user_hash, .share.stack = class->origin.stack};
    amount_add(&tally->share.amount, graph_amount(graph, block));
}

static void count_type(struct lister *lister, uint32_t group, uint32_t block)
{
    const struct graph *graph = lister->grouping->findings->graph;
    struct facts *facts = &lister->facts[group];
    uint32_t number = typing_number(graph, block);
    if (!facts->last_type || facts->last_type_number != number) {
        facts->last_type_number = number;
        facts->last_type =
            array_keyed(&facts->own_types, &lister->type_index, map_pair(group, number));
        facts->last_type->name = typing_describe(graph, number).name;
    }
    amount_add(&facts->last_type->amount, graph_amount(graph, block));
}

static void find_facts(struct lister *lister, const struct dominator_tree *tree)
{
    const struct grouping *grouping = lister->grouping;
    const struct graph *graph = grouping->findings->graph;
    const struct group *groups = grouping->groups.items;
    /* By group: that of the root above it, or 0 if several roots share it. */
    AUTO_FREE uint32_t *root_of = allocate(grouping->groups.count, sizeof *root_of);
    for (uint32_t i = 1; i < grouping->groups.count; i++)
        root_of[i] = groups[i].node < graph->block_count ? root_of[groups[i].parent] : i;

    for (uint32_t rank = 1; rank < tree->count; rank++) {
        uint32_t block = tree->nodes[rank], group = grouping->group_of[rank];
        if (block >= graph->block_count)
            continue;
        if (grouping->too_deep[rank]) {
            lister->facts[group].is_cut_below = true;
        } else {
            amount_add(&lister->facts[group].own, graph_amount(graph, block));
            count_line(lister, group, block);
            count_type(lister, group, block);
        }
        if (root_of[group])
            count_line(lister, root_of[group], block);
    }
    ARRAY_EACH (tally, &lister->tallies) {
        struct facts *facts = &lister->facts[tally->group];
        if (!facts->line_count++ || tally->share.amount.bytes > facts->largest_line.amount.bytes)
            facts->largest_line = tally->share;
    }
}

/* Returns how many it leaves out. `least` is what they need to be in a report. The tree has few
 * levels, so this may recurse. */
static size_t list_children(struct lister *lister, uint32_t parent, uint64_t least)
{
    const struct group *groups = lister->grouping->groups.items;
    size_t top = lister->grouping->findings->graph->top, place = 0, unlisted = 0;
    bool is_large = lister->grouping->groups.count > SMALL_TREE;
    uint64_t notable = parent && is_large ? groups[0].dominated.bytes / HEAP_DIVISOR : 0;
    for (uint32_t at = groups[parent].first_child; at; at = groups[at].next_sibling) {
        uint64_t bytes = groups[at].dominated.bytes;
        place++;
        if (top && bytes < least && (place > top || bytes < notable)) {
            unlisted++;
            continue;
        }
        struct facts *facts = &lister->facts[at];
        array_trim(&facts->own_types, facts->own_types.count);
        size_t row = lister->details->holders.count;
        array_push(&lister->details->holders,
                   {describe_group(lister->grouping, &groups[at]), facts->own, facts->is_cut_below,
                    .largest_line = facts->largest_line, .line_count = facts->line_count,
                    .own_types = facts->own_types});
        facts->own_types = (type_shares){0};
        size_t below = list_children(lister, at, parent ? least : least_reported(&groups[at]));
        lister->details->holders.items[row].unlisted = below;
    }
    return unlisted;
}

void holder_details_find(const struct grouping *grouping, const struct dominator_tree *tree)
{
    AUTO_FREE struct facts *facts = allocate(grouping->groups.count, sizeof *facts);
    struct details *details = grouping->findings->checkpoint->details;
    struct lister lister = {grouping, details, .facts = facts};
    find_facts(&lister, tree);
    details->unlisted_holders = list_children(&lister, 0, UINT64_MAX);
    array_trim(&details->holders, details->holders.count);
    for (size_t i = 0; i < grouping->groups.count; i++)
        array_free(&facts[i].own_types);
    array_free(&lister.tallies);
    map_free(&lister.type_index);
    map_free(&lister.index);
}
