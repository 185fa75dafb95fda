/* For programs whose blocks must get their types from the roots alone. Each block has a size of its
 * own, by which a test finds it. */
#pragma once

#include <stdint.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))

/* Keeps a variable alive, and where debug info can describe it, up to here. */
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

/* No analysis of the call can tell what becomes of the block. */
static NOINLINE __attribute__((unused)) void *untyped(size_t size)
{
    volatile uintptr_t hidden = ~(uintptr_t)calloc(1, size);
    return (void *)~hidden;
}
