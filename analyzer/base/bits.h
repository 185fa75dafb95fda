/* A set of small numbers, with a bit for each. One for millions still fits in the processor's
 * cache, where an array that is read at random does not. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"

/* An empty set for the numbers below `count`. It is the caller's to free. */
static inline uint64_t *bits_new(size_t count)
{
    return allocate(count / 64 + 1, sizeof(uint64_t));
}

static inline bool bits_has(const uint64_t *bits, size_t number)
{
    return bits[number / 64] >> number % 64 & 1;
}

static inline void bits_add(uint64_t *bits, size_t number)
{
    bits[number / 64] |= UINT64_C(1) << number % 64;
}

static inline void bits_remove(uint64_t *bits, size_t number)
{
    bits[number / 64] &= ~(UINT64_C(1) << number % 64);
}
