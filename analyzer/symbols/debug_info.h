/* The lines and inlined frames of an address, from DWARF. A compilation unit is indexed once, when
 * an address first falls in it.
 *
 * Code whose .dwo file is not found gets one frame with no name, and the line of the instruction
 * itself. */
#pragma once

#include "base/array.h"
#include "symbols/dwarf_index.h"
#include "symbols/dwarf_names.h"
#include "symbols/symbol_file.h"
#include "symbols/variables.h"

struct debug_info;

struct debug_frames {
    ARRAY(struct source_location) locations; /* The innermost first. */
    /* The entry of each location's function: an inlined subroutine, or for the last a subprogram.
     * It is empty if DWARF describes none. */
    ARRAY(Dwarf_Die) scopes;
    /* The last location's function, if DWARF knows it: where it starts, and its symbol's name. */
    uint64_t entry;
    const char *symbol;
};

/* Null if the file has no DWARF that can be read. `shared` is dwz's file, or null. The result keeps
 * no reference to either. The module's path and the search are for split units. */
struct debug_info *debug_info_read(const struct elf_file *file, const struct elf_file *shared,
                                   const char *module_path, const struct file_search *search);
void debug_info_free(struct debug_info *info);

struct dwarf_names *debug_info_names(struct debug_info *info);
struct dwarf_index *debug_info_index(struct debug_info *info);

/* Finds the real function that an address is in, and where it starts. */
bool debug_info_function(struct debug_info *info, uint64_t address, Dwarf_Die *function,
                         uint64_t *entry);

/* The start of some instruction at or shortly before the address, by the line table; or 0. */
uint64_t debug_info_line_start(struct debug_info *info, uint64_t address);

/* `function` is a real one, as the last of a frame's scopes is. The result lasts as long as `info`.
 */
const struct function_variables *debug_info_variables(struct debug_info *info, Dwarf_Die *function);

/* Adds to `frames`, which must be empty. Its strings last as long as `info`. */
void debug_info_resolve(struct debug_info *info, uint64_t address, struct debug_frames *frames);
