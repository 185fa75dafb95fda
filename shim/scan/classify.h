/* Works out what each part of memory is for: whose stack, thread-local data or heap it is. What it
 * cannot place stays unknown, which the analyzer treats as the program's. */
#pragma once

#include "scan/regions.h"

void classify_memory(struct regions *regions, const struct world *world);
