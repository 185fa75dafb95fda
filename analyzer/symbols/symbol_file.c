#include "symbols/symbol_file.h"

#include "symbols/debug_info.h"
#include "symbols/demangle.h"
#include "symbols/locate.h"
#include "symbols/module_code.h"
#include "symbols/ranges.h"

/* Functions and variables, from .symtab or .dynsym. Each list is sorted when it is first used. */
struct symbol_table {
    Elf64_Sym *symbols;
    size_t count;
    char *strings;
    size_t strings_size;
    ARRAY(bool) section_has_variables;

    bool functions_sorted, globals_sorted;
    range_list functions; /* To indexes of symbols. */
    ARRAY(struct global_symbol) globals;
};

struct symbol_file {
    struct symbol_table table; /* Empty if the module has none. */
    struct demangler demangler;
    /* DWARF is large and many modules are in no stack, so it is read at the first lookup. */
    struct elf_file *unread_dwarf;
    char *debug_root;
    struct debug_info *debug_info;
    struct debug_frames frames;
    struct module_code *code;
};

static void table_clear(struct symbol_table *table)
{
    ARRAY_EACH (global, &table->globals)
        free((char *)global->name);
    array_free(&table->globals);
    array_free(&table->functions);
    array_free(&table->section_has_variables);
    free(table->strings);
    free(table->symbols);
    *table = (struct symbol_table){0};
}

/* False if the file has no such section. The table keeps no reference to the file. */
static bool table_read(struct symbol_table *table, const struct elf_file *file, const char *section)
{
    GElf_Shdr symbols, strings;
    if (!file || !elf_file_section(file, section, &symbols) ||
        !gelf_getshdr(elf_getscn(file->elf, symbols.sh_link), &strings))
        return false;
    table->symbols = elf_file_contents(file, &symbols);
    table->count = symbols.sh_size / sizeof(Elf64_Sym);
    table->strings = elf_file_contents(file, &strings);
    table->strings_size = strings.sh_size;
    for (Elf_Scn *each = NULL; (each = elf_nextscn(file->elf, each));) {
        GElf_Shdr header;
        *array_at(&table->section_has_variables, elf_ndxscn(each)) =
            gelf_getshdr(each, &header) &&
            (header.sh_flags & (SHF_ALLOC | SHF_WRITE | SHF_TLS)) == (SHF_ALLOC | SHF_WRITE);
    }
    if (table->symbols && table->strings && elf_file_unchanged(file))
        return true;
    table_clear(table);
    return false;
}

static bool is_function(const struct symbol_table *table, const Elf64_Sym *symbol)
{
    (void)table;
    int type = ELF64_ST_TYPE(symbol->st_info);
    return (type == STT_FUNC || type == STT_GNU_IFUNC) && symbol->st_shndx != SHN_UNDEF;
}

static bool is_variable(const struct symbol_table *table, const Elf64_Sym *symbol)
{
    return ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT &&
           symbol->st_shndx < table->section_has_variables.count &&
           table->section_has_variables.items[symbol->st_shndx];
}

static range_list sort_symbols(const struct symbol_table *table,
                               bool (*is_wanted)(const struct symbol_table *, const Elf64_Sym *))
{
    range_list ranges = {0};
    for (size_t i = 0; i < table->count; i++) {
        const Elf64_Sym *symbol = &table->symbols[i];
        if (symbol->st_name && symbol->st_name < table->strings_size && is_wanted(table, symbol))
            ranges_add(&ranges, symbol->st_value, symbol->st_value + symbol->st_size, i);
    }
    ranges_sort(&ranges);
    return ranges;
}

static const char *name_of(const struct symbol_table *table, const struct range *range)
{
    return table->strings + table->symbols[range->value].st_name;
}

/* Ranks the aliases of one address, so that the name that a program would write wins. Lower is
 * better, and the main test has the highest bit. */
static uint64_t alias_rank(const struct symbol_table *table, const struct range *range,
                           const char *expected)
{
    const char *name = name_of(table, range);
    size_t length = strcspn(name, "@");
    bool is_local = ELF64_ST_BIND(table->symbols[range->value].st_info) == STB_LOCAL;
    bool is_obsolete = name[length] == '@' && name[length + 1] != '@';
    bool is_reserved = name[0] == '_' && name[1] != 'Z' && name[1] != 'R';
    bool is_unexpected = !expected || strcmp(name, expected) != 0;
    return (uint64_t)is_local << 63 | (uint64_t)is_obsolete << 62 | (uint64_t)is_reserved << 61 |
           (uint64_t)is_unexpected << 60 | length;
}

static bool is_better(const struct symbol_table *table, const struct range *a,
                      const struct range *b, const char *expected)
{
    int order = COMPARE(alias_rank(table, a, expected), alias_rank(table, b, expected));
    return (order ? order : strcmp(name_of(table, a), name_of(table, b))) < 0;
}

/* The mangled name of the function whose extent holds the address, or null. The name `expected`, if
 * not null, settles a tie, as between functions that the linker folded into one. */
static const char *function_at(struct symbol_table *table, uint64_t address, const char *expected)
{
    if (!table->functions_sorted) {
        table->functions = sort_symbols(table, is_function);
        table->functions_sorted = true;
    }
    const struct range *best = ranges_find(&table->functions, address);
    if (!best)
        return NULL;
    for (const struct range *alias = best;
         (alias = ranges_next(&table->functions, address, alias)) && alias->start == best->start;)
        if (is_better(table, alias, best, expected))
            best = alias;
    return name_of(table, best);
}

static void sort_globals(struct symbol_table *table)
{
    range_list variables = sort_symbols(table, is_variable);
    uint64_t covered = 0;
    for (size_t i = 0; i < variables.count;) {
        const struct range *best = &variables.items[i];
        while (++i < variables.count && variables.items[i].start == best->start) {
            const struct range *alias = &variables.items[i];
            if (alias->end != best->end ? alias->end > best->end
                                        : is_better(table, alias, best, NULL))
                best = alias;
        }
        /* A name for part of a variable is an alias too. */
        if (best->end <= covered)
            continue;
        covered = best->end;
        array_push(&table->globals,
                   {demangle(name_of(table, best)), best->start, best->end - best->start});
    }
    array_free(&variables);
    table->globals_sorted = true;
}

struct symbol_file *symbol_file_open(const struct module_identity *module, const char *debug_root)
{
    struct module_files files = locate_module(module, debug_root);
    if (!files.binary && !files.debug)
        return NULL;
    struct symbol_file *file = allocate(1, sizeof *file);
    if (!table_read(&file->table, files.debug, ".symtab") &&
        !table_read(&file->table, files.binary, ".symtab"))
        table_read(&file->table, files.binary, ".dynsym");
    file->debug_root = format_string("%s", debug_root);
    file->code = files.binary ? module_code_new(files.binary) : NULL;
    file->unread_dwarf = files.debug ?: files.binary;
    elf_file_suspend(file->unread_dwarf);
    if (files.debug)
        elf_file_close(files.binary);
    return file;
}

void symbol_file_close(struct symbol_file *file)
{
    if (!file)
        return;
    array_free(&file->frames.locations);
    array_free(&file->frames.scopes);
    debug_info_free(file->debug_info);
    module_code_free(file->code);
    free(file->debug_root);
    elf_file_close(file->unread_dwarf);
    demangler_free(&file->demangler);
    table_clear(&file->table);
    free(file);
}

static void read_dwarf(struct symbol_file *file)
{
    if (elf_file_resume(file->unread_dwarf)) {
        struct elf_file *shared = locate_shared_dwarf(file->unread_dwarf, file->debug_root);
        file->debug_info = debug_info_read(file->unread_dwarf, shared);
        elf_file_close(shared);
    }
    elf_file_close(file->unread_dwarf);
    file->unread_dwarf = NULL;
}

static const char *symbol_at(struct symbol_file *file, uint64_t address)
{
    const struct debug_frames *frames = &file->frames;
    const char *symbol = function_at(&file->table, address, frames->symbol);
    /* A function's public aliases are at its entry, not at its cold part. */
    if (symbol && frames->entry && strstr(symbol, ".cold"))
        return function_at(&file->table, frames->entry, frames->symbol) ?: symbol;
    return symbol;
}

struct debug_info *symbol_file_debug_info(struct symbol_file *file)
{
    if (file->unread_dwarf)
        read_dwarf(file);
    return file->debug_info;
}

struct module_code *symbol_file_code(struct symbol_file *file)
{
    return file->code;
}

struct function_symbol symbol_file_function(struct symbol_file *file, uint64_t address)
{
    const char *name = function_at(&file->table, address, NULL);
    if (!name)
        return (struct function_symbol){0};
    const struct range *range = ranges_find(&file->table.functions, address);
    return (struct function_symbol){name, range->start, range->end};
}

const struct debug_frames *symbol_file_frames(struct symbol_file *file, uint64_t address)
{
    struct debug_frames *frames = &file->frames;
    frames->locations.count = frames->scopes.count = 0;
    frames->entry = 0;
    frames->symbol = NULL;
    if (symbol_file_debug_info(file))
        debug_info_resolve(file->debug_info, address, frames);

    /* The symbol table names the real frame: it knows the aliases, and DWARF does not. */
    const char *symbol = symbol_at(file, address);
    if (symbol) {
        if (!frames->locations.count)
            array_push(&frames->locations, {0});
        array_last(&frames->locations)->function = demangler_name(&file->demangler, symbol);
    }
    return frames;
}

size_t symbol_file_resolve(struct symbol_file *file, uint64_t address,
                           const struct source_location **locations)
{
    const struct debug_frames *frames = symbol_file_frames(file, address);
    /* Drop the inlined heapsake_pool_alloc, so that a piece's stack starts at its caller, as a
     * block's does at the caller of malloc. */
    const char *innermost = frames->locations.count > 1 ? frames->locations.items->function : NULL;
    size_t dropped = innermost && strcmp(innermost, "heapsake_pool_alloc") == 0;
    *locations = dropped ? frames->locations.items + 1 : frames->locations.items;
    return frames->locations.count - dropped;
}

size_t symbol_file_globals(struct symbol_file *file, const struct global_symbol **globals)
{
    if (!file->table.globals_sorted)
        sort_globals(&file->table);
    *globals = file->table.globals.items;
    return file->table.globals.count;
}
