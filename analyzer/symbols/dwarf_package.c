#include "symbols/dwarf_package.h"

#include <unistd.h>

#include "base/array.h"
#include "base/map.h"
#include "base/text.h"
#include "symbols/cursor.h"

#define INDEX_SECTION ".debug_cu_index"

/* The sections that are cut into parts, by the number of their column in the index. */
static const char *const sections_of_gnu[] = {
    [1] = ".debug_info.dwo", [3] = ".debug_abbrev.dwo",      [4] = ".debug_line.dwo",
    [5] = ".debug_loc.dwo",  [6] = ".debug_str_offsets.dwo", [8] = NULL};
static const char *const sections_of_dwarf_5[COUNT_OF(sections_of_gnu)] = {
    [1] = ".debug_info.dwo",     [3] = ".debug_abbrev.dwo",      [4] = ".debug_line.dwo",
    [5] = ".debug_loclists.dwo", [6] = ".debug_str_offsets.dwo", [8] = ".debug_rnglists.dwo"};

enum {
    CELL_BYTES = 4,
    NO_COLUMN = -1
};

struct section {
    GElf_Shdr header;
    uint64_t header_offset;
    int64_t column;
};

struct dwarf_package {
    struct elf_file *file; /* suspended */
    struct elf_file *copy; /* null until a unit is found */
    uint8_t *index;
    struct map row_by_id; /* from 1 */
    uint64_t column_count;
    struct cursor columns, offsets, sizes;
    const char *const *section_names;
    ARRAY(struct section) sections; /* those whose headers change */
};

static void read_index(struct dwarf_package *package, struct cursor index)
{
    package->section_names = cursor_fixed(&index, 4) == 5 ? sections_of_dwarf_5 : sections_of_gnu;
    package->column_count = cursor_fixed(&index, 4);
    uint64_t row_count = cursor_fixed(&index, 4), slot_count = cursor_fixed(&index, 4);
    struct cursor ids = cursor_take(&index, slot_count * sizeof(uint64_t));
    struct cursor rows = cursor_take(&index, slot_count * CELL_BYTES);
    package->columns = cursor_take(&index, package->column_count * CELL_BYTES);
    package->offsets = cursor_take(&index, row_count * package->column_count * CELL_BYTES);
    package->sizes = index;
    while (cursor_left(&rows)) {
        uint64_t id = cursor_fixed(&ids, sizeof id), row = cursor_fixed(&rows, CELL_BYTES);
        if (row)
            *map_slot(&package->row_by_id, id) = row;
    }
}

static int64_t column_of(const struct dwarf_package *package, const char *section)
{
    struct cursor columns = package->columns;
    for (int64_t column = 0; cursor_left(&columns); column++) {
        uint64_t number = cursor_fixed(&columns, CELL_BYTES);
        if (number < COUNT_OF(sections_of_gnu) &&
            is_among(section, &package->section_names[number], 1))
            return column;
    }
    return NO_COLUMN;
}

/* All but the strings, which the units share. A section with no column is hidden. */
static void find_sections(struct dwarf_package *package)
{
    Elf *elf = package->file->elf;
    GElf_Ehdr file;
    GElf_Shdr header;
    size_t names;
    if (!gelf_getehdr(elf, &file) || elf_getshdrstrndx(elf, &names) < 0)
        return;
    for (Elf_Scn *each = NULL; (each = elf_nextscn(elf, each)) && gelf_getshdr(each, &header);) {
        const char *name = elf_strptr(elf, names, header.sh_name);
        if (starts_with(name, ".debug_") && strcmp(name, ".debug_str.dwo") != 0)
            array_push(&package->sections, {header, file.e_shoff + elf_ndxscn(each) * sizeof header,
                                            column_of(package, name)});
    }
}

struct dwarf_package *dwarf_package_open(const struct root_folder *root, const char *path)
{
    struct dwarf_package *package = allocate(1, sizeof *package);
    GElf_Shdr header = {0};
    package->file = elf_file_open(root, path);
    if (package->file && elf_file_section(package->file, INDEX_SECTION, &header))
        package->index = elf_file_contents(package->file, &header);
    if (!package->file || !package->index) {
        dwarf_package_close(package);
        return NULL;
    }
    read_index(package, (struct cursor){package->index, package->index + header.sh_size});
    find_sections(package);
    elf_file_suspend(package->file);
    return package;
}

void dwarf_package_close(struct dwarf_package *package)
{
    elf_file_close(package->file);
    elf_file_close(package->copy);
    free(package->index);
    map_free(&package->row_by_id);
    array_free(&package->sections);
    free(package);
}

static uint64_t cell(struct cursor table, uint64_t number)
{
    cursor_take(&table, number * CELL_BYTES);
    return cursor_fixed(&table, CELL_BYTES);
}

int dwarf_package_show(struct dwarf_package *package, uint64_t unit_id)
{
    uint64_t row = map_get(&package->row_by_id, unit_id);
    if (row && !package->copy && elf_file_resume(package->file)) {
        package->copy = elf_file_copy(package->file);
        elf_file_suspend(package->file);
    }
    if (!row || !package->copy)
        return -1;
    ARRAY_EACH (section, &package->sections) {
        GElf_Shdr part = {0};
        if (section->column != NO_COLUMN) {
            uint64_t number = (row - 1) * package->column_count + section->column;
            part = section->header;
            part.sh_offset += cell(package->offsets, number);
            part.sh_size = cell(package->sizes, number);
        }
        if (pwrite(package->copy->descriptor, &part, sizeof part, (off_t)section->header_offset) !=
            sizeof part)
            return -1;
    }
    return package->copy->descriptor;
}
