/* How the frame at any address leads to its caller's: by its module's table, or as the kernel lays
 * out a signal's. It does not lock or allocate. */
#pragma once

#include "unwind/cfi.h"

/* `table` is the .eh_frame_hdr of the address's module, or null. False if nothing tells. */
bool frame_describe(const void *table, uintptr_t address, struct cfi *cfi);
