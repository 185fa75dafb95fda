/* What scanning changes about a new block. It is zeroed, since old contents of reused memory would
 * be taken for live sentinels and pointers. If the allocator puts no header between blocks, it is
 * also padded by a byte, since a pointer to its end would otherwise hold the next block. */
#pragma once

#include "writer/lane.h"

extern _Atomic bool scanning;

/* The largest size that is padded. It is 0 until padding begins, and padding never stops. */
extern _Atomic size_t scan_padded_max;

void scan_turn_on(struct lane *lane);

/* Says that the allocator has no headers, and that every sized free passes a hook. `rounded` is its
 * function that gives the usable size of a request, or null. */
void scan_allow_padding(size_t (*rounded)(size_t size, int flags));

/* Records which sizes the padding pushes into a larger class, since that memory is the shim's. */
void scan_note_size_classes(struct lane *lane);

static ALWAYS_INLINE size_t scan_pads(void)
{
    return atomic_load_explicit(&scan_padded_max, memory_order_relaxed);
}

/* The size to ask the allocator for. 0 is not padded, since allocators treat it specially. */
static ALWAYS_INLINE size_t scan_padded(size_t size)
{
    return size + (size - 1 < scan_pads());
}

/* The same for a size that must be a multiple of `unit`. */
static inline size_t scan_padded_multiple(size_t size, size_t unit)
{
    return size - 1 < scan_pads() && unit <= size ? size + unit : size;
}

/* Zeroes part of a block, without faulting in pages that were never touched. First it records the
 * sentinel hits that this will erase. */
void scan_zero(struct lane *lane, char *start, size_t size);
