#include "symbols/debug_info.h"

#include <dwarf.h>

#include "base/map.h"
#include "symbols/line_table.h"

#define MOST_NESTING 1024

/* A function's code: a real one, or a copy inlined into `caller`. */
struct scope {
    Dwarf_Die die;
    uint64_t entry;
    uint32_t caller; /* Its index plus one, or 0. */
};

struct unit {
    struct line_table *lines;
    ARRAY(struct scope) scopes; /* A caller comes before what is inlined into it. */
    range_list scope_ranges;    /* To indexes of scopes. */
};

struct debug_info {
    struct dwarf_copy *copy, *shared;
    struct dwarf_names names;
    struct dwarf_index index;
    /* The executable sections. A function that the linker dropped has DWARF, but lies outside. */
    range_list code;
    /* To offsets of units: from .debug_aranges, and from each unit's own ranges. */
    range_list listed_units, all_units;
    bool has_all_units;
    struct map unit_by_offset;
    ARRAY(struct unit) units;
    struct map variables_by_entry; /* The key is a function's entry's address in memory. */
    ARRAY(struct function_variables *) variables;
};

static void find_sections(struct debug_info *info, const struct elf_file *file)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header))
            continue;
        if (header.sh_flags & SHF_EXECINSTR)
            ranges_add(&info->code, header.sh_addr, header.sh_addr + header.sh_size, 0);
        if (header.sh_flags & SHF_TLS) {
            info->index.thread_data_start = info->index.thread_data_start ?: header.sh_addr;
            info->index.thread_data_end = header.sh_addr + header.sh_size;
        }
    }
    ranges_sort(&info->code);
}

/* dwarf_getaranges would touch every unit, and so need all of .debug_info inflated. */
static void read_listed_units(struct debug_info *info)
{
    struct cursor section = dwarf_copy_section(info->copy, SECTION_ARANGES);
    while (cursor_left(&section)) {
        const uint8_t *set_start = section.at;
        size_t offset_size;
        struct cursor set = cursor_unit(&section, &offset_size);
        uint64_t version = cursor_fixed(&set, 2);
        uint64_t unit = cursor_fixed(&set, offset_size);
        uint64_t address_size = cursor_fixed(&set, 1);
        uint64_t segment_size = cursor_fixed(&set, 1);
        if (version != 2 || address_size != 8 || segment_size)
            continue;
        cursor_take(&set, -(uint64_t)(set.at - set_start) % (2 * address_size));
        while (cursor_left(&set)) {
            uint64_t start = cursor_fixed(&set, 8), size = cursor_fixed(&set, 8);
            if (ranges_find(&info->code, start))
                ranges_add(&info->listed_units, start, start + size, unit);
        }
    }
    ranges_sort(&info->listed_units);
}

struct debug_info *debug_info_read(const struct elf_file *file, const struct elf_file *shared,
                                   const char *module_path, const struct file_search *search)
{
    struct dwarf_copy *copy = dwarf_copy_read(file);
    if (!copy)
        return NULL;
    struct debug_info *info = allocate(1, sizeof *info);
    info->copy = info->names.copy = info->index.copy = copy;
    info->index.split = split_units_new(file, module_path, search);
    info->shared = shared ? dwarf_copy_read(shared) : NULL;
    if (info->shared) {
        dwarf_copy_section(info->shared, SECTION_INFO);
        dwarf_setalt(dwarf_copy_dwarf(copy), dwarf_copy_dwarf(info->shared));
    }
    find_sections(info, file);
    read_listed_units(info);
    return info;
}

void debug_info_free(struct debug_info *info)
{
    if (!info)
        return;
    ARRAY_EACH (unit, &info->units) {
        line_table_free(unit->lines);
        array_free(&unit->scopes);
        array_free(&unit->scope_ranges);
    }
    array_free(&info->units);
    ARRAY_EACH (variables, &info->variables) {
        variables_free(*variables);
        free(*variables);
    }
    array_free(&info->variables);
    map_free(&info->variables_by_entry);
    map_free(&info->unit_by_offset);
    array_free(&info->all_units);
    array_free(&info->listed_units);
    array_free(&info->code);
    dwarf_names_free(&info->names);
    dwarf_index_free(&info->index);
    dwarf_copy_free(info->copy);
    dwarf_copy_free(info->shared);
    split_units_free(info->index.split);
    free(info);
}

struct dwarf_names *debug_info_names(struct debug_info *info)
{
    return &info->names;
}

struct dwarf_index *debug_info_index(struct debug_info *info)
{
    return &info->index;
}

/* Adds the entry's ranges that are real code. Returns where the first starts, or 0 for none. */
static uint64_t add_ranges(const struct debug_info *info, Dwarf_Die *die, range_list *ranges,
                           uint64_t value)
{
    uint64_t first = 0;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
        if (ranges_find(&info->code, start)) {
            ranges_add(ranges, start, end, value);
            first = first ?: start;
        }
    }
    return first;
}

static void read_all_units(struct debug_info *info)
{
    Dwarf_Die die;
    for (Dwarf_Off offset = 0, next = 0; dwarf_copy_next_unit(info->copy, &next, &die);
         offset = next)
        add_ranges(info, &die, &info->all_units, offset);
    ranges_sort(&info->all_units);
    info->has_all_units = true;
}

static void index_scopes(const struct debug_info *info, struct unit *unit, Dwarf_Die *parent,
                         uint32_t caller, int depth)
{
    Dwarf_Die die;
    if (depth == MOST_NESTING || dwarf_child(parent, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        uint32_t inside = caller;
        /* What was inlined into a dropped function has small addresses that may look real. */
        if (tag == DW_TAG_subprogram || (tag == DW_TAG_inlined_subroutine && caller)) {
            uint64_t entry = add_ranges(info, &die, &unit->scope_ranges, unit->scopes.count);
            if (entry)
                array_push(&unit->scopes,
                           (struct scope){die, entry, tag == DW_TAG_subprogram ? 0 : caller});
            inside = entry ? (uint32_t)unit->scopes.count : 0;
        }
        index_scopes(info, unit, &die, inside, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

static struct unit *unit_at(struct debug_info *info, uint64_t address)
{
    const struct range *range = ranges_find(&info->listed_units, address);
    /* clang writes no .debug_aranges, and its objects may be linked with gcc's, which have them. */
    if (!range && !info->has_all_units)
        read_all_units(info);
    range = range ?: ranges_find(&info->all_units, address);
    if (!range)
        return NULL;
    uint32_t number = map_get(&info->unit_by_offset, range->value);
    if (number)
        return &info->units.items[number - 1];

    Dwarf_Die die;
    if (!dwarf_copy_next_unit(info->copy, &(Dwarf_Off){range->value}, &die))
        return NULL;
    struct unit *unit = array_add(&info->units);
    *map_slot(&info->unit_by_offset, range->value) = (uint32_t)info->units.count;
    unit->lines = line_table_read(info->copy, &die, &info->code);
    die = split_units_entry(info->index.split, &die);
    index_scopes(info, unit, &die, 0, 0);
    ranges_sort(&unit->scope_ranges);
    return unit;
}

static struct scope *innermost_scope(const struct unit *unit, uint64_t address)
{
    struct scope *innermost = NULL;
    for (const struct range *range = ranges_find(&unit->scope_ranges, address); range;
         range = ranges_next(&unit->scope_ranges, address, range))
        if (!innermost || &unit->scopes.items[range->value] > innermost)
            innermost = &unit->scopes.items[range->value];
    return innermost;
}

bool debug_info_function(struct debug_info *info, uint64_t address, Dwarf_Die *function,
                         uint64_t *entry)
{
    struct unit *unit = ranges_find(&info->code, address) ? unit_at(info, address) : NULL;
    struct scope *scope = unit ? innermost_scope(unit, address) : NULL;
    if (!scope)
        return false;
    while (scope->caller)
        scope = &unit->scopes.items[scope->caller - 1];
    *function = scope->die;
    *entry = scope->entry;
    return true;
}

uint64_t debug_info_line_start(struct debug_info *info, uint64_t address)
{
    struct unit *unit = ranges_find(&info->code, address) ? unit_at(info, address) : NULL;
    return unit ? line_table_row_start(unit->lines, address) : 0;
}

const struct function_variables *debug_info_variables(struct debug_info *info, Dwarf_Die *function)
{
    struct function_variables **variables =
        array_keyed(&info->variables, &info->variables_by_entry, (uintptr_t)function->addr);
    if (!*variables) {
        *variables = allocate(1, sizeof **variables);
        **variables = variables_read(info->copy, function);
    }
    return *variables;
}

static struct source_location call_site(struct unit *unit, Dwarf_Die *inlined)
{
    struct source_location site = {0};
    Dwarf_Attribute attribute;
    Dwarf_Word file, line;
    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) == 0)
        site.file = line_table_file(unit->lines, file);
    if (site.file && dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) == 0)
        site.line = (uint32_t)line;
    return site;
}

void debug_info_resolve(struct debug_info *info, uint64_t address, struct debug_frames *frames)
{
    struct unit *unit = ranges_find(&info->code, address) ? unit_at(info, address) : NULL;
    if (!unit)
        return;
    struct source_location location = {0};
    line_table_find(unit->lines, address, &location);
    struct scope *scope = innermost_scope(unit, address);
    for (; scope && scope->caller; scope = &unit->scopes.items[scope->caller - 1]) {
        location.function = dwarf_names_function(&info->names, &scope->die);
        array_push(&frames->locations, location);
        array_push(&frames->scopes, scope->die);
        location = call_site(unit, &scope->die);
    }
    if (scope) {
        location.function = dwarf_names_function(&info->names, &scope->die);
        array_push(&frames->scopes, scope->die);
        frames->entry = scope->entry;
        frames->symbol = dwarf_names_symbol(&info->names, &scope->die);
    }
    if (scope || location.file)
        array_push(&frames->locations, location);
}
