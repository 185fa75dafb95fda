/* A .dwp file, in which each section has the parts of many .dwo files: DWARF 5, section 7.3.5, and
 * GNU's version of that for DWARF 4. Its type units are not read. */
#pragma once

#include "symbols/elf_file.h"

struct dwarf_package;

/* Null unless the file is a package. */
struct dwarf_package *dwarf_package_open(const struct root_folder *root, const char *path);
void dwarf_package_close(struct dwarf_package *package);

/* A descriptor of a file that looks like the unit's .dwo file until the next call, or -1. Only its
 * section headers change then. It belongs to the package. */
int dwarf_package_show(struct dwarf_package *package, uint64_t unit_id);
