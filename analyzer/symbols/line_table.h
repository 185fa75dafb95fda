/* The file and line of each address in one compilation unit.
 *
 * It runs the line program itself. libdw merges all sequences by address, so the rows of a function
 * that the linker dropped, which count up from 0, would mingle with those of real code. */
#pragma once

#include "symbols/dwarf_copy.h"
#include "symbols/ranges.h"
#include "symbols/symbol_file.h"

struct line_table;

/* Keeps only the sequences that start within `code`. A unit with no lines gives an empty table. */
struct line_table *line_table_read(struct dwarf_copy *copy, Dwarf_Die *unit,
                                   const range_list *code);
void line_table_free(struct line_table *table);

/* Sets the location's file and line, if the address has them. */
void line_table_find(struct line_table *table, uint64_t address, struct source_location *location);

/* Where the row that holds the address starts, which is where an instruction does; or 0. */
uint64_t line_table_row_start(const struct line_table *table, uint64_t address);

/* The tidied path of a file, by its number in the unit, or null. */
const char *line_table_file(struct line_table *table, uint64_t number);

/* Joins a relative name to the compiler's folder, which may be null, and takes out each "./" and
 * "x/../". The caller frees it. It ignores the disk: the sources may be on another machine. */
char *source_path(const char *folder, const char *name);
