#include "writer/sampler.h"

#include <string.h>

#include "base/clock.h"
#include "base/host.h"
#include "base/memory.h"
#include "format/hash.h"

/* The samples are in a series of hash tables, each twice the size of the one before. A sample goes
 * in the first whose bucket has room, so none ever moves, and no thread waits for another. */
enum {
    SLOTS = 4,
    TABLES_MAX = 20,
    CELLS = 1 << SAMPLER_CELL_BITS
};

typedef const void *_Atomic slot;

__thread uint64_t sampler_countdown, sampler_mean;
_Atomic uint16_t *sampler_cells;

static __thread uint64_t draws;
static slot *_Atomic tables[TABLES_MAX];

/* Memory ran out, and a sample is in no table. From then on any block whose cell is not empty may
 * be a sample, and the analyzer ignores the frees of those that it does not know. */
static _Atomic bool has_lost_sample;

static bool add_table(unsigned level)
{
    size_t size = sizeof(slot[CELLS][SLOTS]) << level;
    slot *none = NULL, *table = has_lost_sample ? NULL : memory_take(size);
    if (table && !atomic_compare_exchange_strong(&tables[level], &none, table))
        memory_discard(table, size);
    return tables[level];
}

static slot *bucket_of(const void *block, unsigned level)
{
    size_t index = hash_number((uintptr_t)block + level) & (((size_t)CELLS << level) - 1);
    return tables[level] + index * SLOTS;
}

bool sampler_start(void)
{
    static _Atomic uint16_t *cells;
    if (!cells && add_table(0))
        cells = memory_take(CELLS * sizeof *cells);
    sampler_cells = cells;
    return cells;
}

void sampler_stop(void)
{
    if (!sampler_cells)
        return;
    memset(sampler_cells, 0, CELLS * sizeof *sampler_cells);
    for (unsigned level = 0; level < TABLES_MAX && tables[level]; level++)
        memset(tables[level], 0, sizeof(slot[CELLS][SLOTS]) << level);
    has_lost_sample = false;
    sampler_cells = NULL;
}

void sampler_restart(void)
{
    sampler_countdown = draws = 0;
}

/* The logarithm of 2^63 / number, without libm. */
static double log_of_odds(uint64_t number)
{
    int shift = __builtin_clzll(number);
    double mantissa = (double)(number << shift) / 0x1p63;
    double ratio = (mantissa - 1) / (mantissa + 1), power = ratio, sum = 0;
    for (int odd = 1; odd < 24; odd += 2, power *= ratio * ratio)
        sum += power / odd;
    return shift * 0.6931471805599453 - 2 * sum;
}

static void draw(void)
{
    draws = draws ? draws + UINT64_C(0x9e3779b97f4a7c15)
                  : hash_number(clock_stamp()) ^ arch_thread_pointer();
    double distance =
        log_of_odds(hash_number(hash_number(draws)) >> 1 | 1) * (double)host.sample_bytes;
    sampler_countdown = (uint64_t)(distance > 0 ? distance : 0) + 1;
    sampler_mean = host.sample_bytes;
}

/* A count that has reached its limit stays there, since it could otherwise pass through 0. */
static void count_in_cell(const void *block, int change)
{
    _Atomic uint16_t *cell = &sampler_cells[sampler_cell(block)];
    uint16_t count = *cell;
    while (count < UINT16_MAX && !atomic_compare_exchange_weak(cell, &count, count + change)) {
    }
}

void sampler_keep(const void *block)
{
    count_in_cell(block, 1);
    for (unsigned level = 0; level < TABLES_MAX && (tables[level] || add_table(level)); level++) {
        slot *bucket = bucket_of(block, level);
        for (slot *each = bucket; each < bucket + SLOTS; each++)
            if (!*each && atomic_compare_exchange_strong(each, &(const void *){NULL}, block))
                return;
    }
    has_lost_sample = true;
}

bool sampler_takes(const void *block, size_t size)
{
    if (!sampler_countdown || sampler_mean != host.sample_bytes)
        draw();
    if (sampler_passes_over(size))
        return false;
    draw();
    if (block)
        sampler_keep(block);
    return block;
}

bool sampler_drop(const void *block)
{
    if (sampler_lacks(block))
        return false;
    for (unsigned level = 0; level < TABLES_MAX && tables[level]; level++) {
        slot *bucket = bucket_of(block, level);
        for (slot *each = bucket; each < bucket + SLOTS; each++) {
            if (*each == block) {
                *each = NULL;
                count_in_cell(block, -1);
                return true;
            }
        }
    }
    return has_lost_sample;
}
