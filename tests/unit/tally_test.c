/* Tallies that catch up with the peak lazily, against copying all of them at every new peak. */
#include "model/tally.h"
#include "unit.h"

START_TEST(a_tally_knows_its_bytes_at_the_peak)
{
    enum {
        SITES = 7
    };
    struct tally tallies[SITES] = {0};
    struct peak peak = {0};
    uint64_t live[SITES] = {0}, at_peak[SITES] = {0}, total = 0, most = 0, seed = _i;
    for (int step = 0; step < 300; step++) {
        size_t site = unit_random(&seed) % SITES;
        uint64_t change = unit_random(&seed) % 50 - live[site];
        live[site] += change;
        total += change;
        tally_change(&tallies[site], (struct amount){.bytes = change}, peak.count);
        ck_assert_int_eq(peak_update(&peak, total), total > most);
        if (total > most) {
            most = total;
            memcpy(at_peak, live, sizeof live);
        }
    }
    for (size_t site = 0; site < SITES; site++) {
        tally_catch_up(&tallies[site], peak.count);
        ck_assert_uint_eq(tallies[site].at_peak.bytes, at_peak[site]);
        ck_assert_uint_eq(tallies[site].live.bytes, live[site]);
    }
}

SUITE(tally)
{
    tcase_add_loop_test(tests, a_tally_knows_its_bytes_at_the_peak, 0, 10);
}
