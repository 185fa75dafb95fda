/* A module's functions and variables, from .symtab or .dynsym. Each list is sorted when it is first
 * used. Among the aliases of an address, the name that a program would write wins. */
#pragma once

#include "symbols/elf_file.h"
#include "symbols/symbol_file.h"

struct symbol_table;

/* Null if the file has no such section. The table keeps no reference to the file. */
struct symbol_table *symbol_table_read(const struct elf_file *file, const char *section);
void symbol_table_free(struct symbol_table *table);

/* The mangled name of the function whose extent holds the address, or null. The name `expected`, if
 * not null, settles a tie, as between functions that the linker folded into one. */
const char *symbol_table_function(struct symbol_table *table, uint64_t address,
                                  const char *expected);

size_t symbol_table_globals(struct symbol_table *table, const struct global_symbol **globals);
