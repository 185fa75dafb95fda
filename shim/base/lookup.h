/* Finds symbols as the dynamic loader would, by reading the modules' hash tables. Unlike dlsym it
 * never allocates and leaves dlerror alone, so it works inside the first malloc, and the shim needs
 * no allocator of its own to start up with. */
#pragma once

#include "base/sys.h"

struct definition {
    void *address; /* null if there is none */
    size_t size;
    struct span module;
    const char *module_path;
    struct span module_tls; /* the calling thread's */
};

/* The definition that the program gets. */
struct definition lookup_first(const char *name);

/* The one that it would get next, after the shim's. */
struct definition lookup_next(const char *name);

/* The one in the module that holds `address`. */
struct definition lookup_in(uintptr_t address, const char *name);
