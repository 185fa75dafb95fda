/* A private copy of the DWARF sections that heapsake needs, as an ELF file in memory.
 *
 * Given the file itself, libdw would inflate every section, hold a descriptor, and open other files
 * unchecked. Here the two largest sections are inflated only as far as they are used, so call
 * dwarf_copy_unit before libdw reads a unit. */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/cursor.h"
#include "symbols/elf_file.h"

enum dwarf_section {
    SECTION_INFO,
    SECTION_LINE,
    /* These are not read at all before dwarf_copy_locations. */
    SECTION_LOC,
    SECTION_LOCLISTS,
    /* The rest are always inflated in full. */
    SECTION_ABBREV,
    SECTION_ARANGES,
    SECTION_ADDR,
    SECTION_RANGES,
    SECTION_RNGLISTS,
    SECTION_STR,
    SECTION_LINE_STR,
    SECTION_STR_OFFSETS,
    SECTION_TYPES, /* DWARF 4's type units */
    SECTION_COUNT
};

/* The zeros after each section. They end a string that was left open, and let any string be
 * overwritten for a moment by one of this size. */
enum {
    SECTION_GAP = 32
};

struct dwarf_copy;

/* Null if the file has no DWARF that can be read. The copy keeps no reference to the file. */
struct dwarf_copy *dwarf_copy_read(const struct elf_file *file);
void dwarf_copy_free(struct dwarf_copy *copy);

Dwarf *dwarf_copy_dwarf(const struct dwarf_copy *copy);

/* Reads the location lists, which only variables need. They stay empty if the file has changed. */
void dwarf_copy_locations(struct dwarf_copy *copy);

/* Inflates a whole section. */
struct cursor dwarf_copy_section(struct dwarf_copy *copy, enum dwarf_section which);

/* Inflates a section up to the end of the unit at `offset`, and returns a cursor over that unit. */
struct cursor dwarf_copy_unit(struct dwarf_copy *copy, enum dwarf_section which, uint64_t offset);

/* Inflates the unit at `*offset` and finds its entry. Unless that fails, `*offset` becomes the next
 * unit's. */
bool dwarf_copy_next_unit(struct dwarf_copy *copy, Dwarf_Off *offset, Dwarf_Die *unit);

/* The same for DWARF that needs no copying, such as dwz's shared file. It may be null. */
bool read_next_unit(Dwarf *dwarf, Dwarf_Off *offset, Dwarf_Die *unit);

/* Inflates and finds the entry that an attribute refers to. `target` may be `die`. Use this in
 * place of dwarf_attr_integrate and dwarf_diename, which follow references by themselves. */
bool dwarf_copy_follow(struct dwarf_copy *copy, Dwarf_Die *die, unsigned attribute,
                       Dwarf_Die *target);
