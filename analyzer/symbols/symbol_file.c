#include "symbols/symbol_file.h"

#include "base/text.h"
#include "symbols/debug_info.h"
#include "symbols/demangle.h"
#include "symbols/locate.h"
#include "symbols/mini_debug_info.h"
#include "symbols/module_code.h"
#include "symbols/symbol_table.h"

enum {
    CLASS_NAME_BYTES_MAX = 8192
};

struct symbol_file {
    struct symbol_table table; /* Empty if the module has none. */
    struct demangler demangler;
    /* DWARF is large and many modules are in no stack, so it is read at the first lookup. */
    struct elf_file *unread_dwarf;
    struct file_search search;
    char *module_path, *binary_path, *names_path;
    bool lacks_shared_dwarf;
    struct debug_info *debug_info;
    struct debug_frames frames;
    struct module_code *code;
};

static void read_symbols(struct symbol_table *table, const struct module_files *files)
{
    if (symbol_table_read(table, files->debug, ".symtab") ||
        symbol_table_read(table, files->binary, ".symtab") || !files->binary)
        return;
    symbol_table_read(table, files->binary, ".dynsym");
    struct elf_file *mini = mini_debug_info_open(files->binary);
    symbol_table_read(table, mini, ".symtab");
    elf_file_close(mini);
}

struct symbol_file *symbol_file_open(const struct module_identity *module,
                                     const struct file_search *search)
{
    struct module_files files = locate_module(module, search);
    if (!files.binary && !files.debug)
        return NULL;
    struct symbol_file *file = allocate(1, sizeof *file);
    read_symbols(&file->table, &files);
    bool uses_debug = files.debug && !elf_file_has_section(files.binary, ".debug_info");
    file->unread_dwarf = uses_debug ? files.debug : files.binary;
    file->search = *search;
    file->module_path = format_string("%s", module->path ?: "");
    file->names_path = format_string("%s", file->unread_dwarf->path);
    if (files.binary) {
        file->binary_path = format_string("%s", files.binary->path);
        file->code = module_code_new(files.binary);
    }
    elf_file_suspend(file->unread_dwarf);
    elf_file_close(uses_debug ? files.binary : files.debug);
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
    free(file->module_path);
    free(file->binary_path);
    free(file->names_path);
    elf_file_close(file->unread_dwarf);
    demangler_free(&file->demangler);
    symbol_table_clear(&file->table);
    free(file);
}

static void read_dwarf(struct symbol_file *file)
{
    if (elf_file_resume(file->unread_dwarf)) {
        struct elf_file *shared;
        file->lacks_shared_dwarf =
            locate_shared_dwarf(file->unread_dwarf, &file->search, &shared) && !shared;
        file->debug_info =
            debug_info_read(file->unread_dwarf, shared, file->module_path, &file->search);
        elf_file_close(shared);
    }
    elf_file_close(file->unread_dwarf);
    file->unread_dwarf = NULL;
}

static const char *symbol_at(struct symbol_file *file, uint64_t address)
{
    const struct debug_frames *frames = &file->frames;
    const char *symbol = symbol_table_function(&file->table, address, frames->symbol);
    /* A function's public aliases are at its entry, not at its cold part. */
    if (symbol && frames->entry && strstr(symbol, ".cold"))
        return symbol_table_function(&file->table, frames->entry, frames->symbol) ?: symbol;
    return symbol;
}

struct debug_info *symbol_file_debug_info(struct symbol_file *file)
{
    if (file->unread_dwarf)
        read_dwarf(file);
    return file->debug_info;
}

struct symbol_sources symbol_file_sources(struct symbol_file *file)
{
    struct debug_info *info = symbol_file_debug_info(file);
    return (struct symbol_sources){file->binary_path, file->names_path, info != NULL,
                                   file->lacks_shared_dwarf,
                                   info ? split_units_missing(debug_info_index(info)->split) : 0};
}

struct module_code *symbol_file_code(struct symbol_file *file)
{
    return file->code;
}

struct function_symbol symbol_file_function(struct symbol_file *file, uint64_t address)
{
    const char *name = symbol_table_function(&file->table, address, NULL);
    if (!name)
        return (struct function_symbol){0};
    const struct range *range = ranges_find(&file->table.functions, address);
    return (struct function_symbol){name, range->start, range->end};
}

size_t symbol_file_aliases(struct symbol_file *file, uint64_t address,
                           const char *names[FRAME_ALIASES_MAX])
{
    return symbol_table_aliases(&file->table, address, names);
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
        const char *name = demangler_name(&file->demangler, symbol);
        const char **function = &array_last(&frames->locations)->function;
        *function = *function && is_still_mangled(name) ? *function : name;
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
    return symbol_table_globals(&file->table, globals);
}

struct global_symbol symbol_file_variable(struct symbol_file *file, uint64_t address,
                                          bool is_thread_local)
{
    if (!is_thread_local)
        return symbol_table_own_global(&file->table, address);
    struct global_symbol symbol = symbol_table_thread_local(&file->table, address);
    symbol.name = symbol.name ? demangler_name(&file->demangler, symbol.name) : NULL;
    return symbol;
}

/* A vtable's symbol as the RTTI implies it, or null. A star marks a class that is local to its
 * unit. */
static char *vtable_by_rtti(struct symbol_file *file, uint64_t name_address)
{
    struct cursor name = name_address && file->code
                             ? module_code_constants(file->code, name_address, CLASS_NAME_BYTES_MAX)
                             : (struct cursor){0};
    if (!cursor_left(&name) || !memchr(name.at, '\0', cursor_left(&name)))
        return NULL;
    return format_string("_ZTV%s", (const char *)name.at + (*name.at == '*'));
}

char *symbol_file_vtable_class(struct symbol_file *file, uint64_t address, uint64_t name_address)
{
    static const char prefix[] = "vtable for ";
    /* The word before is still the vtable's, even if the class has no virtual function. */
    const char *symbol = symbol_table_vtable(&file->table, address - sizeof(uint64_t));
    AUTO_FREE char *implied = symbol ? NULL : vtable_by_rtti(file, name_address);
    AUTO_FREE char *name = symbol || implied ? demangle(symbol ?: implied) : NULL;
    return starts_with(name, prefix) ? format_string("%s", name + strlen(prefix)) : NULL;
}
