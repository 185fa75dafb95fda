/* Classifies each part of memory: which thread's stack or thread-local data it is, or the heap. The
 * rest stays RANGE_UNKNOWN, which the analyzer treats as the program's. */
#pragma once

#include "scan/regions.h"

void classify_memory(struct regions *regions, const struct world *world);
