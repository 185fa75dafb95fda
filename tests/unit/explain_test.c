/* What counts as growth and as a spike, on curves whose shape is known, with seeded noise. */
#include <math.h>
#include <stdbool.h>

#include "base/array.h"
#include "explain/spike.h"
#include "explain/trend.h"
#include "unit.h"

enum {
    SAMPLES = 64,
    LEVELS = 400,
    MIB = 1 << 20
};

/* Each gives a size from 0 to about 1 at a time from 0 to 1. */
typedef double curve(double time);

static double line(double time)
{
    return time;
}

static double line_then_freed(double time)
{
    return time < 0.93 ? time : 0;
}

/* The program goes on working without it. */
static double line_freed_early(double time)
{
    return time < 0.85 ? time : 0;
}

static double line_from_halfway(double time)
{
    return fmax(0, 2 * time - 1);
}

static double line_on_a_base(double time)
{
    return 0.5 + time / 2;
}

static double rising_teeth(double time)
{
    return time + fmod(time * 9, 1) / 10;
}

static double doubling(double time)
{
    return exp2(ceil(log2(time * 1.5 + 0.001))) / 2;
}

static double level(double time)
{
    return time >= 0;
}

static double full_at_a_fifth(double time)
{
    return fmin(1, time * 5);
}

static double full_at_four_fifths(double time)
{
    return fmin(1, time / 0.8);
}

static double saturating(double time)
{
    return 1 - exp(-3 * time);
}

static double teeth(double time)
{
    return fmod(time * 4.3, 1);
}

static double three_steps(double time)
{
    return floor(time * 3.5) / 3;
}

static double triangle(double time)
{
    return 1 - fabs(2 * time - 1);
}

static const struct {
    curve *size;
    bool grows;
} curves[] = {{line, true},
              {line_then_freed, true},
              {line_from_halfway, true},
              {line_on_a_base, true},
              {rising_teeth, true},
              {doubling, true},
              {level, false},
              {full_at_a_fifth, false},
              {full_at_four_fifths, false},
              {saturating, false},
              {teeth, false},
              {triangle, false},
              {line_freed_early, false}};

/* Up to a 50th off. */
static uint64_t noisy(double size, uint64_t *seed)
{
    return (uint64_t)(size * 10 * MIB * (0.98 + (double)(unit_random(seed) % 400) / 10000));
}

START_TEST(only_a_lasting_rise_is_growth)
{
    uint64_t bytes[SAMPLES], work[SAMPLES];
    for (uint64_t round = 0; round < 100; round++) {
        uint64_t seed = round;
        for (size_t i = 0; i < SAMPLES; i++) {
            bytes[i] = noisy(curves[_i].size(((double)i + 0.5) / SAMPLES), &seed);
            work[i] = i;
        }
        ck_assert_msg(curves[_i].grows == (trend_find(bytes, work, SAMPLES).last > 0), "seed %d",
                      (int)round);
    }
}

START_TEST(a_few_steps_are_no_growth)
{
    uint64_t bytes[SAMPLES];
    for (size_t i = 0; i < SAMPLES; i++)
        bytes[i] = (uint64_t)(three_steps((double)i / SAMPLES) * MIB) + i;
    ck_assert_uint_eq(trend_find(bytes, bytes, SAMPLES).last, 0);
    ck_assert_uint_eq(trend_find(bytes, bytes, 0).last, 0);
}

START_TEST(a_short_rise_counts_if_all_the_work_is_in_it)
{
    uint64_t bytes[SAMPLES], even_work[SAMPLES];
    for (size_t i = 0; i < SAMPLES; i++) {
        bytes[i] = i < 52 ? 0 : (i - 52) * MIB;
        even_work[i] = i;
    }
    ck_assert_uint_eq(trend_find(bytes, bytes, SAMPLES).last, SAMPLES - 1);
    ck_assert_uint_eq(trend_find(bytes, even_work, SAMPLES).last, 0);
}

START_TEST(a_vectors_old_buffer_is_no_part_of_its_growth)
{
    uint64_t bytes[SAMPLES], work[SAMPLES];
    for (size_t i = 0; i < SAMPLES; i++) {
        bytes[i] = (uint64_t)(doubling((double)i / SAMPLES) * 8 * MIB);
        work[i] = i;
    }
    size_t last_doubling = SAMPLES - 1;
    while (bytes[last_doubling - 1] == bytes[SAMPLES - 1])
        last_doubling--;
    for (int i = 0; i < _i; i++)
        bytes[last_doubling + i] += bytes[last_doubling - 1];
    ck_assert_uint_eq(trend_find(bytes, work, SAMPLES).to_bytes, 8 * MIB);
}

static void draw(struct level *levels, curve *size)
{
    uint64_t seed = 1;
    for (size_t i = 0; i < LEVELS; i++)
        levels[i] = (struct level){noisy(size((double)i / LEVELS), &seed), .time = 1};
    levels[LEVELS] = (struct level){0};
}

START_TEST(none_of_those_curves_has_a_spike)
{
    struct level levels[LEVELS + 1];
    draw(levels, curves[_i].size);
    ck_assert_uint_eq(spike_find(levels, LEVELS + 1).peak_bytes, 0);
}

START_TEST(a_spike_is_found_on_any_of_them)
{
    static const size_t starts[] = {0, 130, LEVELS - 8};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        struct level levels[LEVELS + 1];
        draw(levels, curves[_i].size);
        for (size_t at = starts[i]; at < starts[i] + 8; at++)
            levels[at].bytes += (uint64_t)40 * MIB;
        struct spike spike = spike_find(levels, LEVELS + 1);
        ck_assert(spike.start <= starts[i] && spike.end >= starts[i] + 8 && spike.count == 1);
        ck_assert_double_eq(spike.time, 8);
        ck_assert_double_eq_tol((double)(spike.peak_bytes - spike.base_bytes), 40.0 * MIB,
                                11.0 * MIB);
    }
}

START_TEST(steady_growth_is_no_part_of_a_spikes_slope)
{
    struct level levels[LEVELS + 1];
    draw(levels, line);
    for (size_t at = LEVELS / 2; at < LEVELS / 2 + 4; at++)
        levels[at].bytes += (uint64_t)10 * MIB;
    struct spike spike = spike_find(levels, LEVELS + 1);
    ck_assert(spike.peak_bytes && spike.end - spike.start < LEVELS / 5);
}

/* The heap is high for half of the wall time, but the program runs for little of that. */
START_TEST(a_pause_does_not_lengthen_a_spike)
{
    struct level levels[LEVELS + 1];
    draw(levels, level);
    for (size_t at = 100; at < 300; at++)
        levels[at] = (struct level){(uint64_t)50 * MIB, .time = at < 104};
    ck_assert_double_eq(spike_find(levels, LEVELS + 1).time, 4);
}

SUITE(explain)
{
    tcase_add_loop_test(tests, only_a_lasting_rise_is_growth, 0, COUNT_OF(curves));
    tcase_add_test(tests, a_short_rise_counts_if_all_the_work_is_in_it);
    tcase_add_test(tests, a_few_steps_are_no_growth);
    tcase_add_loop_test(tests, a_vectors_old_buffer_is_no_part_of_its_growth, 0, 4);
    tcase_add_loop_test(tests, none_of_those_curves_has_a_spike, 0, COUNT_OF(curves));
    tcase_add_loop_test(tests, a_spike_is_found_on_any_of_them, 0, COUNT_OF(curves));
    tcase_add_test(tests, steady_growth_is_no_part_of_a_spikes_slope);
    tcase_add_test(tests, a_pause_does_not_lengthen_a_spike);
}
