/* The rules by which blocks get types, on graphs and layouts that are made by hand. */
#include "graph/typing.h"
#include "types/type_reader.h"
#include "unit.h"

enum {
    BLOCKS_MAX = 16
};

static struct type_reader *reader;
static struct type *byte, *number, *node, *pair, *twin, *header, *object, *text;

static struct {
    struct block blocks[BLOCKS_MAX];
    struct graph_input input;
    ARRAY(struct late_edge) edges;
    struct names names;
    struct graph graph;
} heap;

static struct type *pointer_to(struct type *target)
{
    return type_make_pointer(reader, target, 0);
}

#define STRUCT(name, size, ...) \
    ({ \
        struct member members_[] = {__VA_ARGS__}; \
        type_make_struct(reader, name, size, 0, members_, COUNT_OF(members_)); \
    })
#define MEMBER(name_, offset_, type_) \
    { \
        .name = (name_), .offset = (offset_), .type = (type_) \
    }

static void set_up(void)
{
    memset(&heap, 0, sizeof heap);
    heap.input =
        (struct graph_input){heap.blocks, .class_of = allocate(BLOCKS_MAX, sizeof(uint32_t))};
    reader = type_reader_new(NULL);
    byte = type_make_scalar(reader, "char", 1);
    number = type_make_scalar(reader, "long", 8);
    pair = STRUCT("pair", 16, MEMBER("a", 0, number), MEMBER("b", 8, number));
    twin = STRUCT("twin", 16, MEMBER("x", 0, number), MEMBER("y", 8, number));
    node = STRUCT("node", 16, MEMBER("id", 0, number), MEMBER("pair", 8, pointer_to(pair)));
    header = STRUCT("header", 8, MEMBER("tag", 0, number));
    object = STRUCT("object", 24, MEMBER("tag", 0, number), MEMBER("value", 8, pair));
    text = STRUCT("text", 16, MEMBER("length", 0, number),
                  MEMBER("bytes", 12, type_make_array(reader, byte, 0)));
}

static void tear_down(void)
{
    graph_free(&heap.graph);
    names_free(&heap.names);
    array_free(&heap.edges);
    type_reader_free(reader);
}

/* Adds a call whose result reaches up to two types, and returns its class. */
static uint32_t call(unsigned flags, const struct type *first, const struct type *second)
{
    uint32_t key = heap.input.evidence.count + 1;
    array_push(&heap.input.evidence,
               {flags, !!first + !!second, {first, second}, key, .site_key = key});
    array_push(&heap.input.classes, {.evidence = key});
    return key - 1;
}

static uint32_t block(uint32_t class, uint64_t size)
{
    uint32_t index = heap.input.block_count++;
    heap.blocks[index] = (struct block){UINT64_C(0x1000) * (index + 1), .size = size};
    heap.input.class_of[index] = class;
    return index;
}

static uint32_t unknown_block(uint64_t size)
{
    return block(call(0, NULL, NULL), size);
}

static uint32_t block_of(const struct type *type)
{
    return block(call(0, type, NULL), type->size);
}

/* In order of source. */
static void point(uint32_t source, uint32_t offset, uint32_t target, uint32_t interior)
{
    array_push(&heap.edges, {source, {target, offset, interior}});
}

static void build(void)
{
    struct stacks stacks;
    stacks_init(&stacks, &heap.names);
    graph_start(&heap.graph, heap.input, &stacks);
    stacks_free(&stacks);
    ARRAY_EACH (item, &heap.edges)
        graph_add_edge(&heap.graph, item->source, item->edge.target,
                       (struct offsets){item->edge.offset, item->edge.interior});
    graph_finish(&heap.graph);
}

/* The types of all blocks, in order. */
static const char *types(void)
{
    if (!heap.graph.typing)
        build();
    typing_find(&heap.graph);
    const char *list = "";
    for (uint32_t i = 0; i < heap.graph.block_count; i++)
        list =
            names_format(&heap.names, "%s%s%s", list, i ? "; " : "",
                         typing_describe(&heap.graph, typing_number(&heap.graph, i)).name ?: "?");
    return list;
}

START_TEST(a_type_must_fit_every_block_of_its_call)
{
    uint32_t larger = call(0, pair, NULL), smaller = call(0, pair, NULL),
             tail = call(0, text, NULL);
    block(larger, 16);
    block(larger, 20);
    block(smaller, 16);
    block(smaller, 8);
    block(tail, 13);
    block(tail, 100);
    ck_assert_str_eq(types(), "starts with pair; starts with pair; ?; ?; text; text");
}

START_TEST(an_array_needs_more_evidence_than_its_size)
{
    block(call(0, node, NULL), 48);
    block(call(CALL_COUNTED, node, NULL), 48);
    uint32_t agreeing = block(call(0, node, NULL), 48), differing = block(call(0, node, NULL), 48);
    uint32_t target = block_of(pair);
    point(agreeing, 24, target, 0);
    point(differing, 16, target, 0);
    ck_assert_str_eq(types(),
                     "starts with node; array of node; array of node; starts with node; pair");
}

START_TEST(rival_types_of_one_size_give_none)
{
    block(call(0, pair, twin), 16);
    block(call(0, pair, object), 16);
    uint32_t either = call(0, pair, object);
    block(either, 16);
    block(either, 24);
    ck_assert_str_eq(types(), "?; pair; ?; ?");
}

START_TEST(a_header_types_no_block)
{
    block(call(0, header, object), 24);
    block(call(0, header, NULL), 40);
    point(block_of(pointer_to(header)), 0, 3, 0);
    unknown_block(8);
    ck_assert_str_eq(types(), "object; ?; header*; ?");
}

START_TEST(a_pointer_types_only_the_start_of_a_block)
{
    uint32_t first = block_of(node), second = block_of(node), third = block_of(node);
    point(first, 8, unknown_block(16), 0);
    point(second, 8, unknown_block(16), 8);
    point(third, 8, unknown_block(8), 0);
    ck_assert_str_eq(types(), "node; node; node; pair; ?; ?");
}

START_TEST(pointers_that_disagree_give_no_type_unless_the_call_did)
{
    struct type *both =
        STRUCT("both", 16, MEMBER("p", 0, pointer_to(pair)), MEMBER("t", 8, pointer_to(twin)));
    uint32_t first = block_of(both), second = block_of(both);
    uint32_t disputed = unknown_block(16), settled = block_of(twin);
    point(first, 0, disputed, 0);
    point(first, 8, settled, 0);
    point(second, 0, settled, 0);
    point(second, 8, disputed, 0);
    ck_assert_str_eq(types(), "both; both; ?; twin");
}

START_TEST(a_union_names_its_pointer_but_types_nothing)
{
    struct type *value =
        STRUCT("value", 8, MEMBER("n", 0, number), MEMBER("p", 0, pointer_to(pair)));
    value->kind = _i ? TYPE_VARIANTS : TYPE_UNION;
    uint32_t source =
        block_of(STRUCT("cell", 24, MEMBER("slots", 0, type_make_array(reader, value, 3))));
    point(source, 16, unknown_block(16), 0);
    ck_assert_str_eq(types(), _i ? "cell; pair" : "cell; ?");
    ck_assert_str_eq(typing_member(&heap.graph, source, heap.graph.edges.items), "slots[2].p");
    ck_assert_str_eq(typing_place(&heap.graph, source, heap.graph.edges.items).member,
                     "slots[·].p");
}

START_TEST(a_lost_block_takes_the_type_of_its_peers_and_passes_it_on)
{
    uint32_t site = call(0, NULL, NULL), source = block_of(pointer_to(node));
    point(source, 0, block(site, 16), 0);
    uint32_t lost = block(site, 16);
    block(site, 32);
    point(lost, 8, unknown_block(16), 0);
    ck_assert_str_eq(types(), "node*; node; node; ?; pair");
}

START_TEST(a_start_is_shared_only_if_most_peers_have_it)
{
    uint32_t few = call(0, NULL, NULL), half = call(0, NULL, NULL);
    uint32_t first = block_of(node), second = block_of(node);
    point(first, 8, block(few, 40), 0);
    block(few, 40);
    block(few, 40);
    point(second, 8, block(half, 40), 0);
    block(half, 40);
    ck_assert_str_eq(types(),
                     "node; node; starts with pair; ?; ?; starts with pair; starts with pair");
}

START_TEST(a_doubtful_type_types_no_block_but_contradicts_others)
{
    block(call(0, pair, NULL), 16);
    block(call(0, pair, twin), 16);
    block(call(0, object, number), 24);
    heap.input.evidence.items[0].doubtful = heap.input.evidence.items[1].doubtful = 1;
    heap.input.evidence.items[2].doubtful = 2;
    ck_assert_str_eq(types(), "?; ?; object");
}

START_TEST(bytes_are_a_guess_that_better_evidence_replaces)
{
    uint32_t bytes = call(0, byte, NULL), source = block_of(node);
    point(source, 8, block(bytes, 16), 0);
    block(bytes, 5);
    point(block(call(0, byte, NULL), 16), 0, source, 0);
    ck_assert_str_eq(types(), "node; pair; array of char; ?");
}

START_TEST(a_container_overrules_a_function_that_may_be_merged)
{
    struct type *vector =
        STRUCT("vector", 8, MEMBER("start", 0, pointer_to(type_make_array(reader, twin, 0))));
    vector->flags = TYPE_CONTAINER;
    uint32_t source = block_of(STRUCT("owner", 16, MEMBER("a", 0, vector), MEMBER("b", 8, vector)));
    struct type *pairs = type_make_array(reader, pair, 0);
    point(source, 0, block(call(CALL_CERTAIN | CALL_MAY_BE_MERGED, pairs, NULL), 32), 0);
    point(source, 8, block(call(CALL_CERTAIN, pairs, NULL), 32), 0);
    ck_assert_str_eq(types(), "owner; array of twin; array of pair");
    struct edge_place place = typing_place(&heap.graph, source, heap.graph.edges.items);
    ck_assert_str_eq(place.member, "a");
    ck_assert_str_eq(place.container, "vector");
}

static struct type *box_of(struct type *target)
{
    struct type *box = STRUCT("box", 8, MEMBER(NULL, 0, pointer_to(target)));
    box->flags = TYPE_CONTAINER;
    return box;
}

START_TEST(an_owner_retypes_a_buffer_with_elements_of_another_size)
{
    uint32_t source = block_of(box_of(type_make_array(reader, header, 0)));
    struct type *pairs = type_make_array(reader, pair, 0);
    point(source, 0, block(call(CALL_CERTAIN | CALL_MAY_BE_RETYPED, pairs, NULL), 32), 0);
    ck_assert_str_eq(types(), "box; array of header");
}

/* A slot of an array may be left over, so it takes most of a call's blocks to overrule the call. */
START_TEST(slots_overrule_a_call_only_together)
{
    static const struct {
        uint32_t blocks, contested;
        const char *first, *last;
    } cases[] = {{3, 1, NULL, "pair"}, {3, 3, NULL, NULL}, {13, 12, "twin", "pair"}};
    uint32_t slots = block(call(CALL_CERTAIN, type_make_array(reader, box_of(twin), 0), NULL), 128);
    uint32_t merged = call(CALL_CERTAIN | CALL_MAY_BE_MERGED, pair, NULL), last = 0;
    for (uint32_t i = 0; i < cases[_i].blocks; i++) {
        last = block(merged, 16);
        if (i < cases[_i].contested)
            point(slots, 8 * i, last, 0);
    }
    types();
    const struct graph *graph = &heap.graph;
    ck_assert_pstr_eq(typing_describe(graph, typing_number(graph, slots + 1)).name,
                      cases[_i].first);
    ck_assert_pstr_eq(typing_describe(graph, typing_number(graph, last)).name, cases[_i].last);
}

START_TEST(a_slot_that_is_left_over_yields_to_the_owner)
{
    uint32_t slots = block(call(CALL_CERTAIN, type_make_array(reader, box_of(twin), 0), NULL), 8);
    uint32_t owner = block_of(box_of(pair));
    uint32_t reused = block(call(CALL_CERTAIN | CALL_MAY_BE_MERGED, pair, NULL), 16);
    point(slots, 0, reused, 0);
    point(owner, 0, reused, 0);
    ck_assert_str_eq(types(), "array of box; box; pair");
}

START_TEST(a_correction_reaches_the_end_of_a_list)
{
    struct type *link = box_of(pair), *right = STRUCT("right", 16, MEMBER("next", 0, link));
    struct type *wrong_link = box_of(twin),
                *wrong = STRUCT("wrong", 16, MEMBER("next", 0, wrong_link));
    link->members.items->type = pointer_to(right);
    wrong_link->members.items->type = pointer_to(wrong);
    uint32_t last = block_of(link), merged = call(CALL_CERTAIN | CALL_MAY_BE_MERGED, wrong, NULL);
    for (int i = 0; i < 7; i++, last++)
        point(last, 0, block(merged, 16), 0);
    ck_assert_str_eq(types(), "box; right; right; right; right; right; right; right");
}

/* The value in an Rc that only a Weak leads to has been dropped, and its box freed. */
START_TEST(a_destroyed_value_overrules_nothing)
{
    struct type *counted = STRUCT("counted", 8, MEMBER("value", 0, box_of(twin)));
    struct type *handle = box_of(counted);
    handle->flags |= _i ? TYPE_WEAK : 0;
    uint32_t source = block_of(handle);
    uint32_t value = block(call(CALL_CERTAIN | CALL_MAY_BE_RETYPED, counted, NULL), 8);
    point(source, 0, value, 0);
    point(value, 0, block(call(CALL_CERTAIN | CALL_MAY_BE_RETYPED, pair, NULL), 16), 0);
    ck_assert_str_eq(types(), _i ? "box; counted; pair" : "box; counted; twin");
}

START_TEST(a_source_that_may_itself_be_merged_only_disputes)
{
    uint32_t source = block(call(CALL_CERTAIN | CALL_MAY_BE_MERGED, box_of(twin), NULL), 8);
    point(source, 0, block(call(CALL_CERTAIN | CALL_MAY_BE_RETYPED, pair, NULL), 16), 0);
    ck_assert_str_eq(types(), "box; ?");
}

START_TEST(a_vtable_gives_the_derived_class)
{
    struct type *derived = STRUCT("derived", 16, MEMBER(NULL, 0, pair));
    pair->flags = derived->flags = TYPE_POLYMORPHIC;
    uint32_t by_base = block_of(pair),
             as_member = block_of(STRUCT("outer", 16, MEMBER("first", 0, derived)));
    uint32_t larger = unknown_block(32), no_debug_info = unknown_block(32);
    build();
    typing_add_vtable(&heap.graph, by_base, derived);
    typing_add_vtable(&heap.graph, as_member, derived);
    typing_add_vtable(&heap.graph, larger, derived);
    typing_add_vtable(&heap.graph, no_debug_info, type_read_named(reader, "Shape"));
    ck_assert_str_eq(types(), "derived; outer; starts with derived; starts with Shape");
}

/* A damaged trace can say anything. */
START_TEST(a_type_that_contains_itself_ends_the_search)
{
    struct type *knot = STRUCT("knot", 16, MEMBER("a", 0, pair), MEMBER("b", 0, pair));
    knot->members.items[0].type = knot->members.items[1].type = knot;
    knot->kind = _i ? TYPE_VARIANTS : TYPE_STRUCT;
    uint32_t source = block_of(knot);
    point(source, 8, unknown_block(16), 0);
    ck_assert_str_eq(types(), "knot; ?");
    ck_assert(!type_starts_with(knot, pair));
}

SUITE(typing)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, a_type_must_fit_every_block_of_its_call);
    tcase_add_test(tests, an_array_needs_more_evidence_than_its_size);
    tcase_add_test(tests, rival_types_of_one_size_give_none);
    tcase_add_test(tests, a_header_types_no_block);
    tcase_add_test(tests, a_pointer_types_only_the_start_of_a_block);
    tcase_add_test(tests, pointers_that_disagree_give_no_type_unless_the_call_did);
    tcase_add_loop_test(tests, a_union_names_its_pointer_but_types_nothing, 0, 2);
    tcase_add_test(tests, a_lost_block_takes_the_type_of_its_peers_and_passes_it_on);
    tcase_add_test(tests, a_start_is_shared_only_if_most_peers_have_it);
    tcase_add_test(tests, a_doubtful_type_types_no_block_but_contradicts_others);
    tcase_add_test(tests, bytes_are_a_guess_that_better_evidence_replaces);
    tcase_add_test(tests, a_container_overrules_a_function_that_may_be_merged);
    tcase_add_test(tests, an_owner_retypes_a_buffer_with_elements_of_another_size);
    tcase_add_loop_test(tests, slots_overrule_a_call_only_together, 0, 3);
    tcase_add_test(tests, a_slot_that_is_left_over_yields_to_the_owner);
    tcase_add_test(tests, a_correction_reaches_the_end_of_a_list);
    tcase_add_loop_test(tests, a_destroyed_value_overrules_nothing, 0, 2);
    tcase_add_test(tests, a_source_that_may_itself_be_merged_only_disputes);
    tcase_add_test(tests, a_vtable_gives_the_derived_class);
    tcase_add_loop_test(tests, a_type_that_contains_itself_ends_the_search, 0, 2);
}
