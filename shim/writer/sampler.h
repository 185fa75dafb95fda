/* Poisson sampling by bytes: a block of N bytes is recorded with probability 1 - exp(-(N + 1) / R),
 * whatever came before it. Nothing here locks or touches errno.
 *
 * sampler_passes_over and sampler_lacks are quick tests that a hook makes before anything else.
 * Both always return false while every block is being recorded. */
#pragma once

#include <stdatomic.h>

#include "base/host.h"

enum {
    SAMPLER_CELL_BITS = 15
};

/* The bytes until the calling thread's next sample, and the mean that they were drawn for, which a
 * second attach may have changed. Both are 0 until the first draw. */
extern __thread uint64_t sampler_countdown, sampler_mean;

/* How many live samples have an address that hashes to each cell. Null unless sampling. */
extern _Atomic uint16_t *sampler_cells;

/* False if there is no memory for it. */
bool sampler_start(void);

/* Forgets every sample. Tracing must be off. */
void sampler_stop(void);

static ALWAYS_INLINE size_t sampler_cell(const void *block)
{
    return (uintptr_t)block * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SAMPLER_CELL_BITS);
}

static ALWAYS_INLINE bool sampler_passes_over(size_t size)
{
    if (size + 1 >= sampler_countdown || sampler_mean != host.sample_bytes)
        return false;
    sampler_countdown -= size + 1;
    return true;
}

static ALWAYS_INLINE bool sampler_lacks(const void *block)
{
    _Atomic uint16_t *cells = __atomic_load_n(&sampler_cells, __ATOMIC_RELAXED);
    return cells && !atomic_load_explicit(&cells[sampler_cell(block)], memory_order_relaxed);
}

/* For a forked child, which would otherwise repeat the choices of its parent and its siblings. */
void sampler_restart(void);

/* Whether to record a new block. If so, it is remembered for sampler_drop. A failed allocation,
 * whose block is null, also counts down: otherwise the next one would be sampled too often. */
bool sampler_takes(const void *block, size_t size);
void sampler_keep(const void *block);

/* Forgets a block that is about to be freed. Returns whether it may have been sampled. */
bool sampler_drop(const void *block);
