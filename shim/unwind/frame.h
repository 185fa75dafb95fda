/* Finds the unwind rules for any address: from its module's table or, for a signal frame, from the
 * kernel's layout. It does not lock or allocate. */
#pragma once

#include "unwind/cfi.h"

/* `table` is the .eh_frame_hdr of the address's module, or null. False if there are no rules. */
bool frame_describe(const void *table, uintptr_t address, struct cfi *cfi);
