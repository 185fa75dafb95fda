/* Lists the top of the dominator tree. Siblings of one kind are one entry, which also takes the
 * blocks of that kind below them. So a whole list or tree is one line. */
#include "graph/findings.h"

enum {
    DEPTH_MAX = 5,
    /* A nested entry is shown if it dominates at least a tenth of what its top entry does. */
    SHARE_DIVISOR = 10,
};

struct group {
    uint32_t parent, kind, depth;
    uint32_t node;                      /* the first */
    uint32_t first_child, next_sibling; /* the largest first */
    struct amount own, dominated;
};

typedef ARRAY(struct group) group_list;

static uint32_t group_under(group_list *groups, struct map *index, uint32_t parent, uint32_t kind,
                            uint32_t node)
{
    for (uint32_t above = parent; above; above = groups->items[above].parent)
        if (groups->items[above].kind == kind)
            return above;
    uint32_t depth = groups->items[parent].depth + 1;
    if (depth > DEPTH_MAX)
        return parent;
    uint32_t *number = map_slot(index, map_pair(parent, kind));
    if (!*number) {
        *number = groups->count;
        array_push(groups, {parent, kind, depth, .node = node});
    }
    return *number;
}

static void make_groups(group_list *groups, const struct graph *graph,
                        const struct dominator_tree *tree)
{
    struct map index = {0};
    AUTO_FREE uint32_t *group_of = allocate(tree->count, sizeof *group_of);
    array_add(groups);
    for (uint32_t rank = 1; rank < tree->count; rank++) {
        assert(tree->dominators[rank] < rank);
        uint32_t node = tree->nodes[rank], kind = graph_kind(graph, node);
        group_of[rank] = group_under(groups, &index, group_of[tree->dominators[rank]], kind, node);
        struct group *group = &groups->items[group_of[rank]];
        amount_add(&group->dominated, graph_amount(graph, node));
        if (group->kind == kind)
            amount_add(&group->own, graph_amount(graph, node));
    }
    for (size_t i = groups->count; --i;)
        amount_add(&groups->items[groups->items[i].parent].dominated, groups->items[i].dominated);
    map_free(&index);
}

static int by_dominated(const void *first, const void *second)
{
    const struct group *a = *(struct group *const *)first, *b = *(struct group *const *)second;
    return COMPARE(a->dominated.bytes, b->dominated.bytes) ?: COMPARE(b, a);
}

static void link_groups(const group_list *groups)
{
    ARRAY(struct group *) sorted = {0};
    ARRAY_EACH (group, groups)
        if (group->depth && group->dominated.bytes)
            array_push(&sorted, group);
    array_sort(&sorted, by_dominated);
    ARRAY_EACH (group, &sorted) {
        struct group *parent = &groups->items[(*group)->parent];
        (*group)->next_sibling = parent->first_child;
        parent->first_child = *group - groups->items;
    }
    array_free(&sorted);
}

static void list_group(struct findings *findings, const struct group *group)
{
    const struct graph *graph = findings->graph;
    struct dominator entry = {group->depth - 1,
                              *graph_holder_at(graph, findings->paths.visits[group->node].root),
                              .own = group->own, .dominated = group->dominated};
    if (group->node < graph->block_count)
        entry.origin = graph_origin(graph, group->node);
    array_push(&findings->checkpoint->dominators, entry);
}

static void list_subtree(struct findings *findings, const struct group *groups, uint32_t top)
{
    uint64_t least = MAX(groups[top].dominated.bytes / SHARE_DIVISOR, 1);
    for (uint32_t at = top;;) {
        list_group(findings, &groups[at]);
        uint32_t next = groups[at].first_child;
        for (; !next || groups[next].dominated.bytes < least; at = groups[at].parent) {
            if (at == top)
                return;
            next = groups[at].next_sibling;
        }
        at = next;
    }
}

void holders_rank(struct findings *findings, const struct dominator_tree *tree)
{
    group_list groups = {0};
    make_groups(&groups, findings->graph, tree);
    link_groups(&groups);
    size_t wanted = graph_top(findings->graph, groups.count);
    for (uint32_t top = groups.items[0].first_child; top && wanted--;
         top = groups.items[top].next_sibling)
        list_subtree(findings, groups.items, top);
    array_free(&groups);
}
