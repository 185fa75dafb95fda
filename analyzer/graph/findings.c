#include "graph/findings.h"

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

void findings_make(struct findings *findings)
{
    const struct graph *graph = findings->graph;
    struct paths *paths = &findings->paths;
    /* First, while the other tables are not yet taking memory. */
    CLEANUP(dominators_free) struct dominator_tree tree = dominators_find(graph);

    paths_start(paths, graph);
    paths_search(paths, graph_apex(graph));
    findings->reachable_count = paths->count;
    paths_search_lost(paths);
    assert(tree.count == findings->reachable_count && paths->count == graph_apex(graph) + 1);
    for (size_t i = findings->reachable_count; i < paths->count; i++)
        if (!graph->blocks[paths->order[i]].inherited)
            amount_add(&findings->checkpoint->unreachable, graph_amount(graph, paths->order[i]));

    hits_count(findings);
    findings->asked = asked_find(findings);
    if (!findings->wishes.root)
        chains_build(&findings->checkpoint->answer, paths, &findings->asked);
    roots_measure_reach(findings, search_under_root);
    array_free(&findings->asked);
    roots_measure_exclusive(findings, &tree);
    holders_rank(findings, &tree);
    dominators_add_lost(&tree, paths);
    /* If the asked type is not there, the nearest of all the names is suggested. */
    retention_by_type(findings, &tree, findings->wishes.type ? 0 : graph->top);
    difference_find(findings);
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
