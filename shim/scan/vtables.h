/* Recognizes the words that point at a C++ vtable, by what surrounds their target. That keeps the
 * rest of a program's pointers to constants out of the trace. `record` names each by the
 * module's symbols. Only the thread that has stopped the others may use this. */
#pragma once

#include "scan/regions.h"

/* Call it at each checkpoint: a module may have gone since the last. */
void vtables_start(struct lane *lane, const struct regions *regions, struct pages *pages);

/* The number of the vtable that a word may point at, or 0. Its first use records what it stands
 * for. */
uint32_t vtables_number(uintptr_t word);
