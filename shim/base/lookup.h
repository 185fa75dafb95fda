/* Finds symbols as the dynamic loader would, by reading the modules' hash tables. Unlike dlsym it
 * never allocates and leaves dlerror alone, so it works inside the first malloc, and the shim needs
 * no allocator of its own to start up with. */
#pragma once

#include <link.h>

#include "base/sys.h"

struct definition {
    void *address; /* null if there is none */
    size_t size;
    struct span module;
    const char *module_path;
    struct span module_tls; /* the calling thread's copy */
};

/* The definition that the program's own references bind to. */
struct definition lookup_first(const char *name);

/* The next definition after the shim's, as dlsym(RTLD_NEXT) would find. If the shim is late, it is
 * the first one that is not the shim's. */
struct definition lookup_next(const char *name);

/* Whether the shim was loaded after libc, so that none of its exports is used. Call it first. */
bool lookup_shim_is_late(void);

/* The definition in the module that contains `address`. */
struct definition lookup_in(uintptr_t address, const char *name);

/* The first in the loader's list of namespaces, which it keeps for debuggers; or null. */
const struct r_debug_extended *lookup_namespaces(void);

struct relocations {
    const Elf64_Rela *items;
    size_t bytes;
    size_t relative_count; /* relative relocations come first, and name no symbol */
};

/* The tables that a module's dynamic section points to. */
struct symbol_tables {
    struct span module;
    uintptr_t bias;
    const Elf64_Sym *symbols;
    const char *strings;
    const Elf64_Half *versions;
    const uint32_t *gnu_hash, *sysv_hash;
    struct relocations data_relocations, call_relocations;
    const struct r_debug_extended *debug;
};

struct symbol_tables lookup_tables(const struct dl_phdr_info *module);
const Elf64_Sym *lookup_symbol(const struct symbol_tables *tables, const char *name);
void *lookup_address(const struct symbol_tables *tables, const Elf64_Sym *symbol);
