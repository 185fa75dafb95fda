/* Lists the top of a dominator tree. Siblings that are alike are one entry, which also takes the
 * blocks like them that are below them. So a whole list or tree is one line.
 *
 * In `dominators`, blocks are alike if they are of one kind. In `holders` they are alike if they
 * have one member and one type, and all the insides of a container are alike. */
#include "graph/holders.h"

enum {
    DEPTH_MAX = 5,
    /* A container is a level, and so are its elements. */
    DEPTH_WITH_MEMBERS_MAX = 10,
    PREFETCH_DISTANCE = 16,
};

static const char *type_name(const struct grouping *grouping, uint32_t node)
{
    const struct graph *graph = grouping->findings->graph;
    return node < graph->block_count ? grouping->type_names[typing_number(graph, node)] : NULL;
}

/* Where a member and a type do not both describe some blocks, their origin has to. */
static bool goes_by_kind(const struct grouping *grouping, uint32_t node)
{
    return !grouping->held || grouping->held[node].how == HELD_UNKNOWN ||
           (grouping->held[node].how == HELD_AS_VALUE && !type_name(grouping, node));
}

static uint64_t likeness_of(const struct grouping *grouping, uint32_t node)
{
    uint32_t member = grouping->held ? grouping->held[node].member : 0;
    if (goes_by_kind(grouping, node))
        return map_pair(member, graph_kind(grouping->findings->graph, node));
    bool is_inside = grouping->held[node].how == HELD_INSIDE;
    return hash_number(is_inside ? 1 : (uintptr_t)type_name(grouping, node)) + member;
}

static uint32_t group_under(struct grouping *grouping, uint32_t parent, uint64_t likeness,
                            uint32_t node)
{
    group_list *groups = &grouping->groups;
    for (uint32_t above = parent; above; above = groups->items[above].parent)
        if (groups->items[above].likeness == likeness)
            return above;
    uint32_t depth = groups->items[parent].depth + 1;
    if (depth > (grouping->held ? DEPTH_WITH_MEMBERS_MAX : DEPTH_MAX))
        return parent;
    uint32_t *number = map_slot(&grouping->index, hash_number(parent) + likeness);
    if (!*number) {
        *number = groups->count;
        array_push(groups, {likeness, parent, depth, .node = node});
    }
    return *number;
}

/* The entry of a Python object stands for its items and attributes too. */
static bool is_python_part(const struct grouping *grouping, uint32_t node)
{
    if (!grouping->held || grouping->held[node].how != HELD_INSIDE)
        return false;
    const struct graph *graph = grouping->findings->graph;
    const struct type *type = typing_layout(graph, node);
    return type && type->python;
}

static ALWAYS_INLINE void look_ahead(const struct grouping *grouping, uint32_t node)
{
    const struct graph *graph = grouping->findings->graph;
    if (node >= graph->block_count)
        return;
    __builtin_prefetch(&graph->blocks[node].size);
    if (grouping->held)
        __builtin_prefetch(&grouping->held[node]);
    __builtin_prefetch(grouping->held && graph->type_of ? &graph->type_of[node]
                                                        : &graph->kind_of[node]);
}

static void make_groups(struct grouping *grouping, const struct dominator_tree *tree)
{
    const struct graph *graph = grouping->findings->graph;
    group_list *groups = &grouping->groups;
    uint32_t *group_of = grouping->group_of = allocate(tree->count, sizeof *group_of);
    bool *too_deep = grouping->too_deep = allocate(tree->count, sizeof *too_deep);
    array_add(groups);
    for (uint32_t rank = 1; rank < tree->count; rank++) {
        assert(tree->dominators[rank] < rank);
        if (rank + PREFETCH_DISTANCE < tree->count)
            look_ahead(grouping, tree->nodes[rank + PREFETCH_DISTANCE]);
        uint32_t node = tree->nodes[rank];
        uint64_t likeness = likeness_of(grouping, node);
        uint32_t above = tree->dominators[rank];
        bool is_part = is_python_part(grouping, node) && tree->nodes[above] < graph->block_count;
        group_of[rank] =
            is_part ? group_of[above] : group_under(grouping, group_of[above], likeness, node);
        struct group *group = &groups->items[group_of[rank]];
        amount_add(&group->dominated, graph_amount(graph, node));
        if (group->likeness == likeness)
            amount_add(&group->own, graph_amount(graph, node));
        else
            too_deep[rank] = !is_part || too_deep[above];
    }
    for (size_t i = groups->count; --i;)
        amount_add(&groups->items[groups->items[i].parent].dominated, groups->items[i].dominated);
    map_free(&grouping->index);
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
        if (group->depth && group->dominated.blocks)
            array_push(&sorted, group);
    array_sort(&sorted, by_dominated);
    ARRAY_EACH (group, &sorted) {
        struct group *parent = &groups->items[(*group)->parent];
        (*group)->next_sibling = parent->first_child;
        parent->first_child = *group - groups->items;
    }
    array_free(&sorted);
}

static void name_member(const struct grouping *grouping, const struct group *group,
                        struct dominator *entry)
{
    const struct group *above = &grouping->groups.items[group->parent];
    struct held held = grouping->held[group->node];
    const struct member_name *member = &grouping->findings->members.names.items[held.member];
    entry->is_inside = held.how == HELD_INSIDE;
    if ((!member->owner && !member->path) ||
        (above->depth && grouping->held[above->node].member == held.member))
        return;
    entry->member = *member;
    bool is_below_root = above->depth && !above->own.blocks;
    const char *type_above = above->own.blocks ? type_name(grouping, above->node) : NULL;
    entry->is_in_parent = member->owner
                              ? type_above && grouping->held[above->node].how != HELD_INSIDE &&
                                    strstr(type_above, member->owner)
                              : is_below_root;
}

struct dominator describe_group(const struct grouping *grouping, const struct group *group)
{
    const struct graph *graph = grouping->findings->graph;
    uint32_t root = grouping->findings->paths.visits[group->node].root;
    struct dominator entry = {group->depth - 1, *graph_holder_at(graph, root), group->own,
                              .dominated = group->dominated};
    if (group->node >= graph->block_count)
        return entry;
    if (grouping->held)
        name_member(grouping, group, &entry);
    entry.type = entry.is_inside ? NULL : type_name(grouping, group->node);
    entry.has_origin = goes_by_kind(grouping, group->node);
    entry.origin = graph_origin(graph, group->node);
    return entry;
}

static void list_subtree(const struct grouping *grouping, uint32_t top, dominator_list *list)
{
    const struct group *groups = grouping->groups.items;
    uint64_t least = least_reported(&groups[top]);
    for (uint32_t at = top;;) {
        array_push(list, describe_group(grouping, &groups[at]));
        uint32_t next = groups[at].first_child;
        for (; !next || groups[next].dominated.bytes < least; at = groups[at].parent) {
            if (at == top)
                return;
            next = groups[at].next_sibling;
        }
        at = next;
    }
}

static void list_groups(const struct grouping *grouping, bool with_lost, dominator_list *list)
{
    const struct graph *graph = grouping->findings->graph;
    const struct group *groups = grouping->groups.items;
    size_t wanted = graph_top(graph, grouping->groups.count);
    for (uint32_t top = groups[0].first_child; top && wanted; top = groups[top].next_sibling) {
        if (groups[top].dominated.bytes &&
            (with_lost || groups[top].node != graph_nothing(graph))) {
            list_subtree(grouping, top, list);
            wanted--;
        }
    }
}

static void rank(struct findings *findings, const struct dominator_tree *tree,
                 const struct held *held, unsigned extras)
{
    const struct graph *graph = findings->graph;
    if (!(extras & (EXTRA_HOLDERS | EXTRA_DOMINATORS)))
        return;
    AUTO_FREE const char **type_names = allocate(typing_count(graph), sizeof *type_names);
    for (uint32_t number = 0; number < typing_count(graph); number++)
        type_names[number] = typing_describe(graph, number).name;
    struct grouping grouping = {findings, held, .type_names = type_names};
    make_groups(&grouping, tree);
    link_groups(&grouping.groups);
    if (extras & EXTRA_HOLDERS)
        list_groups(&grouping, true, &findings->checkpoint->holders);
    if (extras & EXTRA_DOMINATORS)
        list_groups(&grouping, false, &findings->checkpoint->dominators);
    if (extras & EXTRA_HOLDERS && findings->checkpoint->details)
        holder_details_find(&grouping, tree);
    array_free(&grouping.groups);
    free(grouping.group_of);
    free(grouping.too_deep);
}

void holders_rank(struct findings *findings, const struct dominator_tree *tree, unsigned extras)
{
    const struct held *held = findings->members.held;
    if (held)
        rank(findings, tree, held, extras & EXTRA_HOLDERS);
    rank(findings, tree, NULL, held ? extras & EXTRA_DOMINATORS : extras);
}
