/* The tables of blocks by address, against an array with a place for each possible address. */
#include "base/array.h"
#include "heap/address_table.h"
#include "heap/block_index.h"
#include "unit.h"

/* Few addresses keep the table small, so that runs wrap around its end. */
static const struct layout {
    size_t addresses;
    uint64_t base, stride;
} layouts[] = {
    {3, 16, 16},
    {40, 1, 1},
    {500, 0x7f0000000000, 1 << 21},
    {3000, 8, UINT64_MAX / 3001},
    {60000, 0x555555554000, 48},
};

/* `sizes` has 0 for an address with no block. */
static void check_and_empty(struct block_table *table, const struct layout *layout,
                            const uint64_t *sizes)
{
    size_t count = 0, visited = 0, wrong = 0;
    for (size_t i = 0; i < layout->addresses; i++) {
        const struct block *block = blocks_find(table, layout->base + i * layout->stride);
        wrong += (block ? block->size : 0) != sizes[i];
        count += sizes[i] != 0;
    }
    BLOCKS_EACH (block, table)
        visited++;
    ck_assert_uint_eq(table->count, count);
    ck_assert_uint_eq(visited, count);

    blocks_sort(table);
    AUTO_FREE struct block *sorted =
        memcpy(allocate(count, sizeof *sorted), table->slots, count * sizeof *sorted);
    blocks_unsort(table);
    for (size_t i = 0, next = 0; i < layout->addresses; i++) {
        if (sizes[i]) {
            wrong += sorted[next].address != layout->base + i * layout->stride;
            wrong += sorted[next++].size != sizes[i];
        }
    }
    ck_assert_uint_eq(wrong, 0);
    ck_assert_uint_eq(table->count, count);
    for (size_t i = 0; i < count; i++)
        wrong += blocks_find(table, sorted[i].address)->size != sorted[i].size;
    ck_assert_uint_eq(wrong, 0);
    blocks_free(table);
}

START_TEST(the_table_matches_an_array)
{
    const struct layout *layout = &layouts[_i];
    AUTO_FREE uint64_t *sizes = allocate(layout->addresses, sizeof *sizes);
    struct block_table table = {0};
    uint64_t seed = _i;
    for (int round = 0; round < 8; round++) {
        size_t wrong = 0;
        for (uint64_t step = 1; step <= 50000; step++) {
            size_t index = unit_random(&seed) % layout->addresses;
            uint64_t address = layout->base + index * layout->stride;
            struct block *block = blocks_find(&table, address);
            wrong += (block ? block->size : 0) != sizes[index];
            /* Rounds of growth and of shrinking take turns. */
            sizes[index] = unit_random(&seed) % 5 < (round % 3 == 2 ? 1U : 4U) ? step : 0;
            if (sizes[index])
                blocks_put(&table, &(struct block){address, .size = step});
            else if (block)
                blocks_remove(&table, blocks_key(&table, address), block);
        }
        ck_assert_uint_eq(wrong, 0);
        struct block_table copy = blocks_copy(&table);
        check_and_empty(&copy, layout, sizes);
    }

    /* As a checkpoint does. */
    blocks_sort(&table);
    struct block_table copy = blocks_copy(&table);
    check_and_empty(&copy, layout, sizes);
    blocks_unsort(&table);
    check_and_empty(&table, layout, sizes);
}

struct item {
    uint64_t address, value;
};

START_TEST(an_address_table_matches_an_array)
{
    const struct layout *layout = &layouts[_i];
    AUTO_FREE uint64_t *values = allocate(layout->addresses, sizeof *values);
    ADDRESS_TABLE(struct item) table = {0};
    uint64_t seed = _i, wrong = 0, sum = 0;
    for (uint64_t step = 1; step <= 200000; step++) {
        size_t index = unit_random(&seed) % layout->addresses;
        uint64_t address = layout->base + index * layout->stride;
        struct item *item = address_table_find(&table, address);
        wrong += (item ? item->value : 0) != values[index];
        sum -= values[index];
        sum += values[index] = unit_random(&seed) % 2 ? step : 0;
        if (values[index])
            address_table_put(&table, {address, step});
        else if (item)
            address_table_remove(&table, item);
    }
    ARRAY_EACH (item, &table.list)
        sum -= item->address ? item->value : 0;
    ck_assert_uint_eq(wrong, 0);
    ck_assert_uint_eq(sum, 0);
    ck_assert_uint_le(table.list.count, layout->addresses);
    address_table_free(&table);
}

START_TEST(a_zeroed_table_is_empty)
{
    struct block_table table = {0};
    check_and_empty(&table, &layouts[0], (uint64_t[3]){0});
}

/* Blocks are some multiple of `unit` apart, with a gap between clusters now and then. */
static const struct spacing {
    uint64_t unit, most_units;
} spacings[] = {{1, 1}, {1, 500}, {8, 3}, {16, 20}, {16, 300}, {4096, 40}};

START_TEST(the_index_finds_the_last_block_that_has_begun)
{
    enum {
        COUNT = 5000
    };
    AUTO_FREE struct block *blocks = allocate(COUNT + 1, sizeof *blocks);
    uint64_t seed = _i, address = 0x555555554010, wrong = 0;
    for (size_t i = 0; i <= COUNT; i++) {
        address += spacings[_i].unit * (1 + unit_random(&seed) % spacings[_i].most_units);
        blocks[i].address = address += unit_random(&seed) % 700 ? 0 : 1 << 30;
    }
    CLEANUP(block_index_free) struct block_index index;
    block_index_build(&index, blocks, COUNT);
    ck_assert_uint_eq(block_index_search(&index, blocks->address - 1), NO_NODE);
    for (uint32_t i = 0; i < COUNT; i++) {
        uint64_t start = blocks[i].address, room = blocks[i + 1].address - start;
        uint64_t offsets[] = {0, room - 1, room / 2, unit_random(&seed) % room};
        for (size_t j = 0; j < COUNT_OF(offsets); j++) {
            struct block_search search;
            block_index_begin(&index, start + offsets[j], &search);
            wrong += block_index_narrow(&search) && (offsets[j] || search.first != i);
            wrong += block_index_search(&index, start + offsets[j]) != i;
        }
    }
    ck_assert_uint_eq(wrong, 0);
}

SUITE(blocks)
{
    tcase_add_loop_test(tests, the_table_matches_an_array, 0, COUNT_OF(layouts));
    tcase_add_loop_test(tests, an_address_table_matches_an_array, 0, COUNT_OF(layouts));
    tcase_add_loop_test(tests, the_index_finds_the_last_block_that_has_begun, 0,
                        COUNT_OF(spacings));
    tcase_add_test(tests, a_zeroed_table_is_empty);
}
