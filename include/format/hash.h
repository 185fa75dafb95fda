/* The hash for the keys of modules and names, and for hash tables in the shim and the analyzer. */
#pragma once

#include <stddef.h>
#include <stdint.h>

static inline uint64_t hash_number(uint64_t number)
{
    __uint128_t product = (__uint128_t)(number ^ 0x2d358dccaa6c78a5U) * 0x9e3779b97f4a7c15U;
    return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

static inline uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t size)
{
    const uint8_t *next = bytes;
    uint64_t hash = hash_number(seed + size), word = 0;
    for (; size >= sizeof word; next += sizeof word, size -= sizeof word) {
        __builtin_memcpy(&word, next, sizeof word);
        hash = hash_number(hash ^ word) + hash;
    }
    for (word = 0; size; size--)
        word = word << 8 | *next++;
    return hash_number(hash_number(hash ^ word) + hash);
}

static inline uint64_t hash_text(uint64_t hash, const char *text)
{
    return hash_bytes(hash, text ?: "", text ? __builtin_strlen(text) : 0);
}
