/* libdw joins a skeleton to its split unit only by opening the file that the skeleton names, which
 * it then maps. So the file is found and proved here, and libdw is given the name of a copy in
 * memory. That also serves for a package, which libdw reads only from 0.191: each of its units is
 * shown as a .dwo file of its own. */
#include "symbols/split_units.h"

#include <dwarf.h>
#include <stdio.h>

#include "base/map.h"
#include "symbols/dwarf_package.h"
#include "symbols/locate.h"

struct split_units {
    struct file_search search;
    struct elf_file *file; /* suspended */
    char *package_path;
    ARRAY(struct dwarf_package *) packages;
    bool has_packages;
    struct map tried; /* by a skeleton's address in memory */
    size_t missing;
};

struct split_units *split_units_new(const struct elf_file *file, const char *module_path,
                                    const struct file_search *search)
{
    struct split_units *units = allocate(1, sizeof *units);
    *units = (struct split_units){*search, elf_file_remember(file),
                                  .package_path = format_string("%s.dwp", module_path ?: "")};
    return units;
}

void split_units_free(struct split_units *units)
{
    ARRAY_EACH (package, &units->packages)
        dwarf_package_close(*package);
    array_free(&units->packages);
    elf_file_close(units->file);
    free(units->package_path);
    map_free(&units->tried);
    free(units);
}

static bool has_unit(int descriptor, uint64_t id)
{
    Dwarf *dwarf = dwarf_begin(descriptor, DWARF_C_READ);
    bool found = false;
    uint8_t type;
    uint64_t own;
    for (Dwarf_CU *unit = NULL;
         dwarf && !found && dwarf_get_units(dwarf, unit, &unit, NULL, &type, NULL, NULL) == 0;)
        found = type == DW_UT_split_compile &&
                dwarf_cu_info(unit, NULL, NULL, NULL, NULL, &own, NULL, NULL) == 0 && own == id;
    dwarf_end(dwarf);
    return found;
}

struct skeleton {
    Dwarf_CU *unit;
    uint64_t id;
    char *name; /* of its .dwo file, in a section of the dwarf_copy */
};

/* libdw tries only once for each skeleton, so the file is checked first. */
static bool join(const struct skeleton *skeleton, int descriptor)
{
    if (descriptor < 0 || !has_unit(descriptor, skeleton->id))
        return false;
    char saved[SECTION_GAP];
    Dwarf_Die split = {0};
    memcpy(saved, skeleton->name, sizeof saved);
    snprintf(skeleton->name, sizeof saved, "/proc/self/fd/%d", descriptor);
    dwarf_cu_info(skeleton->unit, NULL, NULL, NULL, &split, NULL, NULL, NULL);
    memcpy(skeleton->name, saved, sizeof saved);
    return split.addr;
}

static bool join_from_package(struct split_units *units, const struct skeleton *skeleton)
{
    CLEANUP(candidates_free) candidate_list candidates = {0};
    if (!units->has_packages)
        locate_split_dwarf(units->package_path, units->file, &units->search, &candidates);
    units->has_packages = true;
    ARRAY_EACH (candidate, &candidates) {
        struct dwarf_package *package = dwarf_package_open(candidate->root, candidate->path);
        if (package)
            array_push(&units->packages, package);
    }
    ARRAY_EACH (package, &units->packages)
        if (join(skeleton, dwarf_package_show(*package, skeleton->id)))
            return true;
    return false;
}

static bool join_from_file(struct split_units *units, const struct skeleton *skeleton,
                           const char *folder)
{
    AUTO_FREE char *path = folder && skeleton->name[0] != '/'
                               ? format_string("%s/%s", folder, skeleton->name)
                               : format_string("%s", skeleton->name);
    CLEANUP(candidates_free) candidate_list candidates = {0};
    locate_split_dwarf(path, units->file, &units->search, &candidates);
    bool joined = false;
    for (size_t i = 0; i < candidates.count && !joined; i++) {
        struct elf_file *file = elf_file_open(candidates.items[i].root, candidates.items[i].path);
        struct elf_file *copy = file ? elf_file_copy(file) : NULL;
        joined = copy && join(skeleton, copy->descriptor);
        elf_file_close(copy);
        elf_file_close(file);
    }
    return joined;
}

static bool find(struct split_units *units, Dwarf_Die *unit, uint64_t id)
{
    Dwarf_Attribute name, folder;
    /* A name that lies in the entry itself cannot be changed. */
    if ((!dwarf_attr(unit, DW_AT_dwo_name, &name) &&
         !dwarf_attr(unit, DW_AT_GNU_dwo_name, &name)) ||
        name.form == DW_FORM_string)
        return false;
    struct skeleton skeleton = {unit->cu, id, (char *)dwarf_formstring(&name)};
    return skeleton.name &&
           (join_from_file(units, &skeleton,
                           dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &folder))) ||
            join_from_package(units, &skeleton));
}

Dwarf_Die split_units_entry(struct split_units *units, Dwarf_Die *unit)
{
    enum {
        JOINED = 1,
        MISSING
    };
    uint8_t type;
    uint64_t id;
    Dwarf_Die entry = *unit;
    if (dwarf_cu_info(unit->cu, NULL, &type, NULL, NULL, &id, NULL, NULL) != 0 ||
        type != DW_UT_skeleton)
        return entry;
    uint32_t *state = map_slot(&units->tried, (uintptr_t)unit->addr);
    if (!*state) {
        *state = find(units, unit, id) ? JOINED : MISSING;
        units->missing += *state == MISSING;
    }
    if (*state == JOINED)
        dwarf_cu_info(unit->cu, NULL, NULL, NULL, &entry, NULL, NULL, NULL);
    return entry;
}

size_t split_units_missing(const struct split_units *units)
{
    return units->missing;
}
