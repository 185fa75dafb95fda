/* Replaces a library's functions with the shim's, by editing the library's symbol table in memory.
 * Unlike an export, that also catches dlsym on the library's handle and RTLD_DEEPBIND. It also adds
 * no symbol, which matters because programs look for mallocx or pidfd_spawn to tell what they run
 * on. For start-up only, while there is one thread. */
#pragma once

#include "base/sys.h"

struct rebinding {
    const char *name;
    void *replacement;
    uintptr_t library; /* any address in the library */
    void **original;   /* receives the library's function, if it has one */
};

/* Changes the symbols, which redirects references that are not yet bound, and then patches the
 * references that other modules have bound already. False if the kernel refused any of that. */
bool rebind(const struct rebinding *rows, size_t count);
