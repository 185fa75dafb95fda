#include "symbols/line_table.h"

#include <dwarf.h>

#include "base/map.h"

struct row {
    uint64_t address;
    uint32_t file, line;
};

struct line_table {
    ARRAY(struct row) rows;
    range_list sequences; /* To the indexes of the first row and the last, as a pair. */
    const char *folder;
    Dwarf_Files *files;
    size_t file_count, first_file;
    word_list paths;
};

struct program {
    uint64_t version, instruction_size, line_range, opcode_base;
    int8_t line_base;
    struct cursor operand_counts, opcodes;
};

static const struct row first_row = {.file = 1, .line = 1};

static bool read_header(struct cursor bytes, struct program *program)
{
    size_t offset_size;
    struct cursor unit = cursor_unit(&bytes, &offset_size);
    program->version = cursor_fixed(&unit, 2);
    if (program->version >= 5)
        cursor_take(&unit, 2); /* address_size, segment_selector_size */
    struct cursor header = cursor_take(&unit, cursor_fixed(&unit, offset_size));
    program->instruction_size = cursor_fixed(&header, 1);
    cursor_take(&header, program->version >= 4 ? 2 : 1); /* maximum_operations, default_is_stmt */
    program->line_base = (int8_t)cursor_fixed(&header, 1);
    program->line_range = cursor_fixed(&header, 1);
    program->opcode_base = cursor_fixed(&header, 1);
    program->operand_counts = header;
    program->opcodes = unit;
    return program->version >= 2 && program->version <= 5 && program->line_range &&
           program->opcode_base;
}

/* Returns whether the opcode adds a row. */
static bool step(struct program *program, uint64_t opcode, struct row *row)
{
    struct cursor *opcodes = &program->opcodes;
    if (opcode >= program->opcode_base) {
        uint64_t special = opcode - program->opcode_base;
        row->address += special / program->line_range * program->instruction_size;
        row->line += (uint32_t)(program->line_base + (int)(special % program->line_range));
        return true;
    }
    switch (opcode) {
    case DW_LNS_copy:
        return true;
    case DW_LNS_advance_pc:
        row->address += cursor_leb128(opcodes, false) * program->instruction_size;
        break;
    case DW_LNS_const_add_pc:
        row->address +=
            (255 - program->opcode_base) / program->line_range * program->instruction_size;
        break;
    case DW_LNS_fixed_advance_pc:
        row->address += cursor_fixed(opcodes, 2);
        break;
    case DW_LNS_advance_line:
        row->line += (uint32_t)cursor_leb128(opcodes, true);
        break;
    case DW_LNS_set_file:
        row->file = (uint32_t)cursor_leb128(opcodes, false);
        break;
    default: {
        struct cursor counts = program->operand_counts;
        cursor_take(&counts, opcode - 1);
        for (uint64_t left = cursor_fixed(&counts, 1); left; left--)
            cursor_leb128(opcodes, false);
    }
    }
    return false;
}

static void end_sequence(struct line_table *table, size_t first, uint64_t end,
                         const range_list *code)
{
    if (first < table->rows.count && ranges_find(code, table->rows.items[first].address))
        ranges_add(&table->sequences, table->rows.items[first].address, end,
                   map_pair((uint32_t)first, (uint32_t)table->rows.count - 1));
}

static void run(struct line_table *table, struct program *program, const range_list *code)
{
    struct cursor *opcodes = &program->opcodes;
    struct row row = first_row;
    size_t first = 0;
    while (cursor_left(opcodes)) {
        uint64_t opcode = cursor_fixed(opcodes, 1);
        if (opcode) {
            if (step(program, opcode, &row))
                array_push(&table->rows, row);
            continue;
        }
        struct cursor extended = cursor_take(opcodes, cursor_leb128(opcodes, false));
        opcode = cursor_fixed(&extended, 1);
        if (opcode == DW_LNE_set_address) {
            row.address = cursor_fixed(&extended, cursor_left(&extended));
        } else if (opcode == DW_LNE_end_sequence) {
            end_sequence(table, first, row.address, code);
            first = table->rows.count;
            row = first_row;
        }
    }
    ranges_sort(&table->sequences);
}

struct line_table *line_table_read(struct dwarf_copy *copy, Dwarf_Die *unit, const range_list *code)
{
    struct line_table *table = allocate(1, sizeof *table);
    Dwarf_Attribute attribute;
    Dwarf_Word offset;
    struct program program;
    if (dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &offset) != 0 ||
        !read_header(dwarf_copy_unit(copy, SECTION_LINE, offset), &program) ||
        dwarf_getsrcfiles(unit, &table->files, &table->file_count) != 0)
        return table;
    table->first_file = program.version >= 5 ? 0 : 1;
    table->folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    run(table, &program, code);
    return table;
}

void line_table_free(struct line_table *table)
{
    word_list_free(&table->paths);
    array_free(&table->rows);
    array_free(&table->sequences);
    free(table);
}

static const struct row *row_at(const struct line_table *table, uint64_t address)
{
    const struct range *sequence = ranges_find(&table->sequences, address);
    if (!sequence)
        return NULL;
    size_t first = sequence->value >> 32, last = (uint32_t)sequence->value;
    ARRAY(struct row) rows = {table->rows.items + first, .count = last - first + 1};
    return array_last_at_most(&rows, address, address);
}

uint64_t line_table_row_start(const struct line_table *table, uint64_t address)
{
    const struct row *row = row_at(table, address);
    return row ? row->address : 0;
}

void line_table_find(struct line_table *table, uint64_t address, struct source_location *location)
{
    const struct row *row = row_at(table, address);
    location->file = row ? line_table_file(table, row->file) : NULL;
    location->line = location->file ? row->line : 0;
}

const char *line_table_file(struct line_table *table, uint64_t number)
{
    if (number < table->first_file || number >= table->file_count)
        return NULL;
    char **path = array_at(&table->paths, number);
    if (!*path) {
        const char *name = dwarf_filesrc(table->files, number, NULL, NULL);
        *path = name ? source_path(table->folder, name) : NULL;
    }
    return *path;
}

/* libdw has already joined the folder to the names of files directly in it. Joining it twice is a
 * risk only if the folder is relative, as in a distribution's reproducible builds. */
static bool is_joined(const char *folder, const char *name)
{
    size_t length = strlen(folder);
    return name[0] == '/' || !length || (strncmp(name, folder, length) == 0 && name[length] == '/');
}

char *source_path(const char *folder, const char *name)
{
    AUTO_FREE char *joined = !folder || is_joined(folder, name)
                                 ? format_string("%s", name)
                                 : format_string("%s/%s", folder, name);
    char *path = allocate(strlen(joined) + 1, 1);
    bool is_absolute = joined[0] == '/';
    if (is_absolute)
        path[0] = '/';
    char *start = path + is_absolute, *end = start, *position;
    size_t removable = 0;
    for (char *part = strtok_r(joined, "/", &position); part;
         part = strtok_r(NULL, "/", &position)) {
        bool is_parent = strcmp(part, "..") == 0;
        if (is_parent && removable) {
            removable--;
            char *slash = strrchr(start, '/');
            end = slash ? slash : start;
            *end = '\0';
        } else if (strcmp(part, ".") != 0 && !(is_parent && is_absolute)) {
            removable += !is_parent;
            if (end != start)
                *end++ = '/';
            end = stpcpy(end, part);
        }
    }
    return path;
}
