/* The shim's own memory, zeroed and straight from the kernel. It is kept in a list, so that a
 * checkpoint can leave it out. Nothing here locks, so it is safe in a signal handler and across
 * fork. Allocation returns null when memory runs out. */
#pragma once

#include "base/sys.h"

/* Memory that lasts as long as the process. */
void *memory_take(size_t size);

/* Gives the pages back but keeps the addresses, which then read as zeros: another thread may still
 * be looking at them. */
void memory_discard(void *memory, size_t size);

/* Doubles `*capacity` items until there is room for `wanted`. The items move. */
bool memory_grow(void *items_pointer, size_t *capacity, size_t wanted, size_t item_size);

void memory_each(void (*visit)(struct span));

/* Bytes taken and not discarded. */
size_t memory_used(void);
