/* A module's functions, variables and vtables, from .symtab or .dynsym. Each list is sorted when it
 * is first used. A zeroed table is empty. Names last as long as the table. */
#pragma once

#include "symbols/elf_file.h"
#include "symbols/ranges.h"
#include "symbols/symbol_file.h"

struct symbol_table {
    ARRAY(Elf64_Sym) symbols; /* those that have a name */
    ARRAY(char) strings;
    ARRAY(bool) is_variable; /* By symbol: it is an object in a writable section. */

    bool functions_sorted, globals_sorted, thread_locals_sorted, vtables_sorted;
    range_list functions, thread_locals, vtables; /* To indexes of symbols. */
    ARRAY(struct global_symbol) globals;
    ARRAY(bool) is_import; /* By global: it is a library's, copied here as `stdout` is. */
};

/* Adds a section's symbols to a table that has not been used yet. False if the file has no such
 * section. The table keeps no reference to the file. */
bool symbol_table_read(struct symbol_table *table, const struct elf_file *file,
                       const char *section);
void symbol_table_clear(struct symbol_table *table);

/* The mangled name of the function whose extent holds the address, or null. The name `expected`, if
 * not null, settles a tie, as between functions that the linker folded into one. */
const char *symbol_table_function(struct symbol_table *table, uint64_t address,
                                  const char *expected);

/* As symbol_file_aliases. */
size_t symbol_table_aliases(struct symbol_table *table, uint64_t address,
                            const char *names[FRAME_ALIASES_MAX]);

size_t symbol_table_globals(struct symbol_table *table, const struct global_symbol **globals);

/* The variable that holds an address, unless a library defines it. Its name is null if there is
 * none, and else demangled. */
struct global_symbol symbol_table_own_global(struct symbol_table *table, uint64_t address);

/* The same for an offset in the thread-local data, but the name is mangled. */
struct global_symbol symbol_table_thread_local(struct symbol_table *table, uint64_t offset);

/* The mangled name of the vtable that holds an address. Null if there is none, or if the vtables of
 * several classes were folded into one. */
const char *symbol_table_vtable(struct symbol_table *table, uint64_t address);
