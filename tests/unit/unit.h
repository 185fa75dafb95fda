/* Each file of unit tests registers its suite, with SUITE(name) { tcase_add_test(tests, …); } */
#pragma once

#include <check.h>
#include <stdint.h>

void unit_register(const char *name, void (*add_tests)(TCase *));

#define SUITE(name) \
    static void add_tests(TCase *tests); \
    __attribute__((constructor)) static void register_suite(void) \
    { \
        unit_register(#name, add_tests); \
    } \
    static void add_tests(TCase *tests)

/* A seeded generator (splitmix64), so that every run tests the same cases. */
static inline uint64_t unit_random(uint64_t *state)
{
    uint64_t value = *state += 0x9e3779b97f4a7c15U;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9U;
    value = (value ^ value >> 27) * 0x94d049bb133111ebU;
    return value ^ value >> 31;
}

/* A number of any length from 0 to 64 bits, often the least or the greatest of that length. */
static inline uint64_t unit_random_number(uint64_t *state)
{
    const uint64_t patterns[] = {0, UINT64_MAX, (uint64_t)1 << 63, unit_random(state)};
    uint64_t choice = unit_random(state);
    return patterns[choice % 8 < 3 ? choice % 8 : 3] >> choice / 8 % 64;
}
