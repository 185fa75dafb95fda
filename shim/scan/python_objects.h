/* Recognizes Python's objects in the memory that a checkpoint reads, by their headers: a count, and
 * a pointer to a type. The analyzer believes only those at which a block starts. Only the thread
 * that has stopped the others may use this. */
#pragma once

#include "scan/regions.h"
#include "writer/lane.h"

/* Call it at each checkpoint. Returns false if there are no objects to look for. */
bool python_objects_start(struct lane *lane, const struct regions *regions);

/* Searches a copy of the `size` bytes at `address`. Addresses must rise from call to call. */
void python_objects_find(uintptr_t address, const uint8_t *copy, size_t size);

void python_objects_finish(void);
