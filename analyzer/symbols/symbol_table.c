#include "symbols/symbol_table.h"

#include "base/text.h"
#include "symbols/demangle.h"

enum {
    ALIASES_MAX = 8
};

void symbol_table_clear(struct symbol_table *table)
{
    ARRAY_EACH (global, &table->globals)
        free((char *)global->name);
    array_free(&table->globals);
    array_free(&table->functions);
    array_free(&table->thread_locals);
    array_free(&table->vtables);
    array_free(&table->is_import);
    array_free(&table->is_variable);
    array_free(&table->strings);
    array_free(&table->symbols);
    *table = (struct symbol_table){0};
}

static bool is_in_writable_data(const struct elf_file *file, const Elf64_Sym *symbol)
{
    GElf_Shdr header;
    return gelf_getshdr(elf_getscn(file->elf, symbol->st_shndx), &header) &&
           (header.sh_flags & (SHF_ALLOC | SHF_WRITE | SHF_TLS)) == (SHF_ALLOC | SHF_WRITE);
}

bool symbol_table_read(struct symbol_table *table, const struct elf_file *file, const char *section)
{
    GElf_Shdr header, strings_header;
    if (!file || !elf_file_section(file, section, &header) ||
        !gelf_getshdr(elf_getscn(file->elf, header.sh_link), &strings_header))
        return false;
    AUTO_FREE Elf64_Sym *symbols = elf_file_contents(file, &header);
    AUTO_FREE char *strings = elf_file_contents(file, &strings_header);
    size_t first_string = table->strings.count;
    if (!symbols || !strings || !elf_file_unchanged(file) ||
        first_string + strings_header.sh_size > UINT32_MAX)
        return false;
    array_append(&table->strings, strings, strings_header.sh_size + 1);
    for (size_t i = 0; i < header.sh_size / sizeof *symbols; i++) {
        Elf64_Sym symbol = symbols[i];
        if (!symbol.st_name || symbol.st_name >= strings_header.sh_size)
            continue;
        symbol.st_name += first_string;
        array_push(&table->symbols, symbol);
        array_push(&table->is_variable, ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT &&
                                            is_in_writable_data(file, &symbol));
    }
    return true;
}

static bool is_function(const struct symbol_table *table, const Elf64_Sym *symbol)
{
    (void)table;
    int type = ELF64_ST_TYPE(symbol->st_info);
    return (type == STT_FUNC || type == STT_GNU_IFUNC) && symbol->st_shndx != SHN_UNDEF;
}

static bool is_variable(const struct symbol_table *table, const Elf64_Sym *symbol)
{
    return table->is_variable.items[symbol - table->symbols.items];
}

static bool is_thread_local(const struct symbol_table *table, const Elf64_Sym *symbol)
{
    (void)table;
    return ELF64_ST_TYPE(symbol->st_info) == STT_TLS && symbol->st_shndx != SHN_UNDEF;
}

static bool is_vtable(const struct symbol_table *table, const Elf64_Sym *symbol)
{
    return symbol->st_shndx != SHN_UNDEF &&
           starts_with(table->strings.items + symbol->st_name, "_ZTV");
}

static range_list sort_symbols(const struct symbol_table *table,
                               bool (*is_wanted)(const struct symbol_table *, const Elf64_Sym *))
{
    range_list ranges = {0};
    for (size_t i = 0; i < table->symbols.count; i++) {
        const Elf64_Sym *symbol = &table->symbols.items[i];
        if (is_wanted(table, symbol))
            ranges_add(&ranges, symbol->st_value, symbol->st_value + symbol->st_size, i);
    }
    ranges_sort(&ranges);
    return ranges;
}

static const char *name_of(const struct symbol_table *table, const struct range *range)
{
    return table->strings.items + table->symbols.items[range->value].st_name;
}

/* Ranks the aliases of one address, so that the name that a program would write wins. Lower is
 * better, and the main test has the highest bit. */
static uint64_t alias_rank(const struct symbol_table *table, const struct range *range,
                           const char *expected)
{
    const char *name = name_of(table, range);
    size_t length = strcspn(name, "@");
    bool is_local = ELF64_ST_BIND(table->symbols.items[range->value].st_info) == STB_LOCAL;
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

static const struct range *find_function(struct symbol_table *table, uint64_t address)
{
    if (!table->functions_sorted) {
        table->functions = sort_symbols(table, is_function);
        table->functions_sorted = true;
    }
    return ranges_find(&table->functions, address);
}

size_t symbol_table_aliases(struct symbol_table *table, uint64_t address,
                            const char *names[FRAME_ALIASES_MAX])
{
    const struct range *first = find_function(table, address);
    size_t count = 0;
    for (const struct range *alias = first;
         alias && alias->start == first->start && count < FRAME_ALIASES_MAX;
         alias = ranges_next(&table->functions, address, alias))
        names[count++] = name_of(table, alias);
    return count;
}

const char *symbol_table_function(struct symbol_table *table, uint64_t address,
                                  const char *expected)
{
    const struct range *best = find_function(table, address);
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
        array_push(&table->is_import,
                   strchr(name_of(table, best), '@') && !strstr(name_of(table, best), "@@"));
    }
    array_free(&variables);
    table->globals_sorted = true;
}

size_t symbol_table_globals(struct symbol_table *table, const struct global_symbol **globals)
{
    if (!table->globals_sorted)
        sort_globals(table);
    *globals = table->globals.items;
    return table->globals.count;
}

struct global_symbol symbol_table_own_global(struct symbol_table *table, uint64_t address)
{
    if (!table->globals_sorted)
        sort_globals(table);
    const struct global_symbol *global = array_last_at_most(&table->globals, address, address);
    if (!global || address - global->address >= global->size ||
        table->is_import.items[global - table->globals.items])
        return (struct global_symbol){0};
    return *global;
}

static struct global_symbol symbol_of(const struct symbol_table *table, const struct range *range)
{
    return range ? (struct global_symbol){name_of(table, range), range->start,
                                          range->end - range->start}
                 : (struct global_symbol){0};
}

struct global_symbol symbol_table_thread_local(struct symbol_table *table, uint64_t offset)
{
    if (!table->thread_locals_sorted)
        table->thread_locals = sort_symbols(table, is_thread_local);
    table->thread_locals_sorted = true;
    return symbol_of(table, ranges_find(&table->thread_locals, offset));
}

const char *symbol_table_vtable(struct symbol_table *table, uint64_t address)
{
    if (!table->vtables_sorted)
        table->vtables = sort_symbols(table, is_vtable);
    table->vtables_sorted = true;
    const struct range *range = ranges_find(&table->vtables, address);
    const struct range *alias = range ? ranges_next(&table->vtables, address, range) : NULL;
    if (!range)
        return NULL;
    const char *name = name_of(table, range);
    for (int i = 0; alias && i < ALIASES_MAX;
         i++, alias = ranges_next(&table->vtables, address, alias))
        if (strncmp(name, name_of(table, alias), strcspn(name, "@.")) != 0)
            return NULL;
    return name;
}
