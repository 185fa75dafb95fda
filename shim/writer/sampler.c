#include "writer/sampler.h"

#include "base/clock.h"
#include "base/host.h"
#include "base/memory.h"
#include "format/hash.h"

/* A cell's byte has a bit for each of its slots that is taken. Once a cell has overflowed, every
 * free in it is recorded, and the analyzer ignores the frees of blocks that it does not know. */
enum {
    SLOTS = 4,
    OVERFLOWED = 1 << SLOTS,
    CELLS = 1 << SAMPLER_CELL_BITS
};

__thread uint64_t sampler_countdown;
_Atomic uint8_t *sampler_cells;

static __thread uint64_t draws;
static const void *_Atomic (*slots)[SLOTS];

bool sampler_start(void)
{
    slots = memory_take(CELLS * sizeof *slots);
    sampler_cells = slots ? memory_take(CELLS) : NULL;
    return sampler_cells;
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
}

void sampler_keep(const void *block)
{
    size_t cell = sampler_cell(block), slot = 0;
    for (const void *none = NULL;
         slot < SLOTS && !atomic_compare_exchange_strong(&slots[cell][slot], &none, block);
         none = NULL)
        slot++;
    sampler_cells[cell] |= 1 << slot;
}

bool sampler_takes(const void *block, size_t size)
{
    if (!sampler_countdown)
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
    size_t cell = sampler_cell(block);
    for (size_t slot = 0; slot < SLOTS; slot++) {
        if (slots[cell][slot] == block) {
            sampler_cells[cell] &= ~(1 << slot);
            slots[cell][slot] = NULL;
            return true;
        }
    }
    return sampler_cells[cell] & OVERFLOWED;
}
