/* A graph needs no replay: this one is made by hand. */
#include "graph/findings.h"
#include "unit.h"

/* A global holds blocks 0 and 1. Blocks 2 and 3 point at each other, and are lost. */
START_TEST(a_graph_works_from_its_input_alone)
{
    static const struct block blocks[] = {
        {0x1000, .size = 10}, {0x2000, .size = 20}, {0x3000, .size = 40}, {0x4000, .size = 80}};
    struct graph_input input = {blocks, COUNT_OF(blocks),
                                .class_of = allocate(COUNT_OF(blocks), sizeof(uint32_t))};
    array_push(&input.classes, {.origin.owner = "plain"});
    array_push(&input.classes, {.origin.owner = "asked", .is_asked = true});
    input.class_of[1] = 1;

    struct names names = {0};
    struct stacks stacks;
    CLEANUP(graph_free) struct graph graph;
    stacks_init(&stacks, &names);
    graph_start(&graph, input, &stacks);
    stacks_free(&stacks);

    uint32_t global = graph_holder(&graph, (struct holder){HOLDER_GLOBAL, .name = "cache"});
    graph_add_edge(&graph, global, 0, (struct offsets){0});
    graph_add_edge(&graph, 0, 1, (struct offsets){.offset = 8});
    graph_add_edge(&graph, 2, 3, (struct offsets){0});
    graph_add_edge(&graph, 3, 2, (struct offsets){0});
    graph_finish(&graph);
    typing_find(&graph);
    graph_classify(&graph);

    CLEANUP(checkpoint_free) struct checkpoint checkpoint = {0};
    CLEANUP(findings_free)
    struct findings findings = {&checkpoint, &graph, .wishes.extras = EXTRA_DOMINATORS,
                                .eras = &(struct era){0}};
    findings_make(&findings);
    leaks_find(&findings, NULL);
    ck_assert_uint_eq(checkpoint.unreachable.bytes, 120);
    ck_assert_uint_eq(checkpoint.lost.direct.blocks, 1);
    ck_assert_uint_eq(checkpoint.lost.indirect.blocks, 1);
    ck_assert_uint_eq(checkpoint.dominators.items[0].dominated.bytes, 30);
    ck_assert_uint_eq(checkpoint.answer.list.count, 1);
    const struct chain *chain = checkpoint.answer.list.items;
    ck_assert_str_eq(chain->root.name, "cache");
    ck_assert_uint_eq(chain->steps.count, 2);
    ck_assert_uint_eq(chain->steps.items[1].pointer.offset, 8);
}

SUITE(graph)
{
    tcase_add_test(tests, a_graph_works_from_its_input_alone);
}
