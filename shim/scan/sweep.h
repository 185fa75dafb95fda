/* Reads every region once, and records where the sentinels are and which words look like pointers
 * into the heap: addresses, never contents. Only the thread that has stopped the others may use
 * it. */
#pragma once

#include "scan/regions.h"

/* `is_reported` adds what only a reader wants: the RSS, vtables, and requests for variables.
 * Returns 0, or an errno if nothing at all could be read. */
int sweep_memory(struct lane *lane, const struct regions *regions, bool is_reported);

/* Records those of a thread's registers that look like pointers. */
void sweep_registers(struct lane *lane, const struct regions *regions, uint32_t tid,
                     const uintptr_t *words, size_t count);
