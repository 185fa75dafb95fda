#include "graph/findings.h"

#include "base/aside.h"

static void search_under_root(struct findings *findings, size_t root, const struct paths *paths)
{
    struct checkpoint *checkpoint = findings->checkpoint;
    for (size_t i = 0; i < checkpoint->sentinels.count; i++) {
        struct sentinel_under_root *under = array_at(&checkpoint->sentinels.items[i].roots, root);
        ARRAY_EACH (end, &findings->hit_blocks.items[i])
            under->hits += paths_reached(paths, end->block) ? end->hits : 0;
        if (under->hits)
            chains_build(&under->chains, paths, &findings->hit_blocks.items[i]);
    }
    if (findings->wishes.root &&
        strcmp(findings->wishes.root, checkpoint->roots.items[root].total.name) == 0)
        chains_build(&checkpoint->answer, paths, &findings->asked);
}

/* One tree serves for everything, unless the owners' pointers are not all the pointers. A tree that
 * is not needed has no nodes. */
struct trees {
    struct dominator_tree of_owners, of_all;
};

static struct trees find_trees(const struct findings *findings)
{
    const struct graph *graph = findings->graph;
    const struct wishes *wishes = &findings->wishes;
    bool wants_exclusive = findings->checkpoint->roots.count && !wishes->skips_exclusive;
    struct trees trees = {0};
    if (wishes->extras & EXTRA_HOLDERS)
        trees.of_owners = dominators_find(graph, findings->paths.weaknesses);
    if (!trees.of_owners.is_exact && (wishes->extras & EXTRA_DOMINATORS || wants_exclusive))
        trees.of_all = dominators_find(graph, NULL);
    return trees;
}

static void find_members(void *context)
{
    struct findings *findings = context;
    findings->members = members_find(&findings->paths);
}

static void measure_dominance(struct findings *findings, struct trees *trees)
{
    size_t top = findings->graph->top;
    struct wishes *wishes = &findings->wishes;
    struct dominator_tree *tree = &trees->of_all;
    if (tree->count) {
        roots_measure_exclusive(findings, tree);
        holders_rank(findings, tree, wishes->extras & EXTRA_DOMINATORS);
    }
    dominators_free(tree);
    tree = &trees->of_owners;
    if (tree->count) {
        assert(tree->count == findings->reachable_count);
        if (tree->is_exact)
            roots_measure_exclusive(findings, tree);
        dominators_add_lost(tree, &findings->paths);
        holders_rank(findings, tree, tree->is_exact ? wishes->extras : EXTRA_HOLDERS);
        retention_by_type(findings, tree, top ? MAX(top, wishes->types_min) : 0);
    }
    dominators_free(tree);
}

void findings_make(struct findings *findings)
{
    const struct graph *graph = findings->graph;
    struct checkpoint *checkpoint = findings->checkpoint;
    struct paths *paths = &findings->paths;
    paths_start(paths, graph);
    paths_search(paths, graph_apex(graph));
    findings->reachable_count = paths->count;
    paths_search_lost(paths, LOST_BY_OWNER);
    assert(paths->count == graph_apex(graph) + 1);
    for (size_t i = findings->reachable_count; i < paths->count; i++)
        if (!graph->blocks[paths->order[i]].inherited)
            amount_add(&checkpoint->unreachable, graph_amount(graph, paths->order[i]));

    hits_count(findings);
    findings->asked = asked_find(findings);
    if (!findings->wishes.root)
        chains_build(&checkpoint->answer, paths, &findings->asked);
    if (!findings->wishes.root && findings->wishes.type && findings->asked.count)
        checkpoint->asked_retains = asked_retained_bytes(findings);
    roots_measure_reach(findings, search_under_root);
    array_free(&findings->asked);
    /* If no block has the asked type, the nearest of all the names is suggested. Beside the
     * containers, a command says how much has a type. */
    if ((findings->wishes.type || findings->wishes.extras & EXTRA_CONTAINERS) &&
        !(findings->wishes.extras & EXTRA_HOLDERS))
        retention_by_type(findings, NULL, 0);

    bool wants_growth = findings->wishes.extras & EXTRA_GROWTH && checkpoint->difference.since;
    struct aside members = {find_members, .context = findings};
    if (wants_growth || findings->wishes.extras & (EXTRA_HOLDERS | EXTRA_CONTAINERS))
        aside_start(&members, graph->block_count);
    if (findings->wishes.extras & EXTRA_DETAILS)
        checkpoint->details = allocate(1, sizeof *checkpoint->details);
    struct trees trees = find_trees(findings);
    aside_wait(&members);
    measure_dominance(findings, &trees);
    difference_find(findings);
    if (wants_growth)
        growth_find(findings);
    if (findings->wishes.extras & EXTRA_CONTAINERS)
        containers_find(findings);
    members_free(&findings->members);
}

void findings_free(struct findings *findings)
{
    paths_free(&findings->paths);
    ARRAY_EACH (ends, &findings->hit_blocks)
        array_free(ends);
    array_free(&findings->hit_blocks);
    array_free(&findings->hits);
    array_free(&findings->root_holders);
}
