/* The list of mappings, against an array with a place for each address. */
#include "heap/mappings.h"
#include "unit.h"

START_TEST(the_list_matches_an_array)
{
    enum {
        ADDRESSES = 200,
        LENGTH_MAX = 30
    };
    uint32_t stacks[ADDRESSES + LENGTH_MAX] = {0}; /* odd for the allocator's, 0 for unmapped */
    struct mappings mappings = {0};
    uint64_t seed = 1;
    for (uint32_t step = 1; step < 5000; step++) {
        uint64_t start = unit_random(&seed) % ADDRESSES;
        uint64_t end = start + unit_random(&seed) % LENGTH_MAX;
        uint32_t stack = unit_random(&seed) % 3 ? step : 0;
        if (stack)
            mappings_add(&mappings, (struct mapping){start, end, stack, .allocators = stack % 2});
        else
            mappings_remove(&mappings, start, end);

        uint64_t allocator_bytes = 0, wrong = 0;
        for (uint64_t address = 0; address < COUNT_OF(stacks); address++) {
            stacks[address] = address >= start && address < end ? stack : stacks[address];
            const struct mapping *found = mappings_find(&mappings, address);
            wrong += (found ? found->stack : 0) != stacks[address];
            allocator_bytes += stacks[address] % 2;
        }
        ck_assert_uint_eq(wrong, 0);
        ck_assert_uint_eq(mappings.allocator_bytes, allocator_bytes);
    }
    array_free(&mappings.list);
}

SUITE(mappings)
{
    tcase_add_test(tests, the_list_matches_an_array);
}
