/* Names for the addresses of one module, from its symbol tables and DWARF. It never gives a name
 * from a file other than the one that was traced, and uses the network only if it is given servers.
 *
 * An address is the module's own: the run-time address less the load bias. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What the shim saw of a module. Size and time identify one that has no build-id. */
struct module_identity {
    const char *path;
    const uint8_t *build_id;
    size_t build_id_size;
    uint64_t file_size;
    uint64_t file_mtime_ns;
};

/* A function's name is demangled. What is unknown is null, or 0 for a line. */
struct source_location {
    const char *function;
    const char *file;
    uint32_t line;
};

struct global_symbol {
    const char *name;
    uint64_t address, size;
};

struct symbol_file;
struct debug_frames;
struct debug_info;
struct module_code;

#define SYSTEM_DEBUG_ROOT "/usr/lib/debug"

/* Where to look for a module's files. All but the first may be null, and all must outlast the files
 * that are opened with them. */
struct file_search {
    const char *debug_root;
    const struct root_folder *root; /* paths are tried under it first */
    const struct debug_folders *folders;
    struct debug_servers *servers;
};

/* Null if neither the module's binary nor a debug file for it is found. */
struct symbol_file *symbol_file_open(const struct module_identity *module,
                                     const struct file_search *search);
void symbol_file_close(struct symbol_file *file);

/* What was found, and what was not. The paths last until the file is closed. */
struct symbol_sources {
    const char *binary, *names; /* the files with the machine code, or null, and with the names */
    bool has_dwarf, lacks_shared_dwarf;
    size_t missing_split_units; /* of those that were wanted so far */
};

struct symbol_sources symbol_file_sources(struct symbol_file *file);

/* The functions that the instruction at `address` is in: the innermost inlined one first, the one
 * with a real frame last. Returns how many, or 0 if unknown. They last until the next call. */
size_t symbol_file_resolve(struct symbol_file *file, uint64_t address,
                           const struct source_location **locations);

/* The same, with DWARF's entries for them. They too last until the next call. */
const struct debug_frames *symbol_file_frames(struct symbol_file *file, uint64_t address);

/* Null if the module has no DWARF. */
struct debug_info *symbol_file_debug_info(struct symbol_file *file);

/* Null if only the module's debug file was found. */
struct module_code *symbol_file_code(struct symbol_file *file);

enum {
    FRAME_ALIASES_MAX = 32
};

/* Every name that the symbol table has for the function that holds the address. Returns how many.
 */
size_t symbol_file_aliases(struct symbol_file *file, uint64_t address,
                           const char *names[FRAME_ALIASES_MAX]);

struct function_symbol {
    const char *name; /* mangled; null if there is no such function */
    uint64_t start, end;
};

/* The function in the symbol table that holds the address. A cold part is one of its own. */
struct function_symbol symbol_file_function(struct symbol_file *file, uint64_t address);

/* The module's writable variables, in order of address. They last until the file is closed. */
size_t symbol_file_globals(struct symbol_file *file, const struct global_symbol **globals);

/* The variable that holds an address or, if `is_thread_local`, that offset in the thread-local
 * data. Its name is null if there is none, or if it is a copy of a library's, as `stdout` is. */
struct global_symbol symbol_file_variable(struct symbol_file *file, uint64_t address,
                                          bool is_thread_local);

/* The class whose objects start with a pointer to `address`, for the caller to free; or null. If no
 * symbol tells, its mangled name is read from `name_address`, unless that is 0. */
char *symbol_file_vtable_class(struct symbol_file *file, uint64_t address, uint64_t name_address);
