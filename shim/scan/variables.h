/* Works out which module's variables a region holds, so that `record` can be asked for the names
 * and types of those that hold a pointer. Only the thread that has stopped the others may use it.
 */
#pragma once

#include "scan/regions.h"

/* Records where each module's thread-local variables are. Call it at each checkpoint. */
void variables_start(struct lane *lane, const struct regions *regions);

/* Whether a region may have variables that are worth asking for. */
bool variables_in(const struct region *region);

/* Asks for the variable at an address of such a region. */
void variables_want(const struct region *region, uintptr_t address);
