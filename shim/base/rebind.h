/* Replaces a library's functions with the shim's, by editing the library's symbol table in memory.
 * Unlike an export, that also catches dlsym on the library's handle and RTLD_DEEPBIND. It also adds
 * no symbol, which matters because programs look for mallocx or pidfd_spawn to tell what they run
 * on. Other threads may be running, but only one may use this. */
#pragma once

#include "base/sys.h"

struct rebinding {
    const char *name;
    void *replacement;
    uintptr_t library; /* any address in the library */
    void **original;   /* receives the library's function, if it has one */
    /* Whether to catch the library's own calls too, and the loader's, as an export would. */
    bool interposes;
};

/* Changes the symbols, which redirects references that are not yet bound, and then patches the
 * references that other modules have bound already. False if the kernel refused any of that. A
 * function that is the shim's already is left alone. */
bool rebind(const struct rebinding *rows, size_t count);

/* Puts the originals back. A copy of a reference that the program has made stays the shim's. */
void rebind_undo(const struct rebinding *rows, size_t count);
