/* Puts a function of the shim's in the place of one of the allocator's, without exporting its name.
 * An export would exist under every allocator, and programs look for mallocx to tell which one
 * they have. For start-up only, while there is one thread. */
#pragma once

#include "base/sys.h"

struct rebinding {
    const char *name;
    void *replacement;
    void *original; /* filled in; null if the allocator has no such function */
};

/* Changes the allocator's symbols, for the references that are yet to be bound, and then those that
 * other modules have bound already. */
void rebind_allocator(struct rebinding *rebindings, size_t count);
