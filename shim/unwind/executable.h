/* Tells code from data, for an address that a frame pointer has led to. Nothing here locks,
 * allocates from the program's heap, or touches errno. */
#pragma once

#include "base/sys.h"

/* Starts afresh, as in a new process image. */
void executable_start(void);

/* Whether the address is in an executable mapping. Junk could ask without end, so /proc is read
 * only so many times. After that, or where /proc does not tell, the answer is `looks_so`. */
bool is_executable(uintptr_t address, bool looks_so);
