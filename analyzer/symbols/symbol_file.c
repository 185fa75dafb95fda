#include "symbols/symbol_file.h"

#include <string.h>

#include "symbols/debug_info.h"
#include "symbols/demangle.h"
#include "symbols/locate.h"
#include "symbols/symbol_table.h"

struct symbol_file {
    struct symbol_table *symbols;
    struct demangler demangler;
    /* DWARF is large and many modules are in no stack, so it is read at the first lookup. */
    struct elf_file *unread_dwarf;
    char *debug_root;
    struct debug_info *debug_info;
    struct debug_frames frames;
};

struct symbol_file *symbol_file_open(const struct module_identity *module, const char *debug_root)
{
    struct module_files files = locate_module(module, debug_root);
    if (!files.binary && !files.debug)
        return NULL;
    struct symbol_file *file = allocate(1, sizeof *file);
    file->symbols = symbol_table_read(files.debug, ".symtab") ?: symbol_table_read(files.binary, ".symtab") ?: symbol_table_read(files.binary, ".dynsym");
    file->debug_root = format_string("%s", debug_root);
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
    debug_info_free(file->debug_info);
    free(file->debug_root);
    elf_file_close(file->unread_dwarf);
    demangler_free(&file->demangler);
    symbol_table_free(file->symbols);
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
    if (!file->symbols)
        return NULL;
    const struct debug_frames *frames = &file->frames;
    const char *symbol = symbol_table_function(file->symbols, address, frames->symbol);
    /* A function's public aliases are at its entry, not at its cold part. */
    if (symbol && frames->entry && strstr(symbol, ".cold"))
        return symbol_table_function(file->symbols, frames->entry, frames->symbol) ?: symbol;
    return symbol;
}

size_t symbol_file_resolve(struct symbol_file *file, uint64_t address,
                           const struct source_location **locations)
{
    if (file->unread_dwarf)
        read_dwarf(file);
    struct debug_frames *frames = &file->frames;
    frames->locations.count = 0;
    frames->entry = 0;
    frames->symbol = NULL;
    if (file->debug_info)
        debug_info_resolve(file->debug_info, address, frames);

    /* The symbol table names the real frame: it knows the aliases, and DWARF does not. */
    const char *symbol = symbol_at(file, address);
    if (symbol) {
        if (!frames->locations.count)
            array_push(&frames->locations, {0});
        array_last(&frames->locations)->function = demangler_name(&file->demangler, symbol);
    }
    /* Drop the inlined heapsake_pool_alloc, so that a piece's stack starts at its caller, as a
     * block's does at the caller of malloc. */
    const char *innermost = frames->locations.count > 1 ? frames->locations.items->function : NULL;
    size_t dropped = innermost && strcmp(innermost, "heapsake_pool_alloc") == 0;
    *locations = dropped ? frames->locations.items + 1 : frames->locations.items;
    return frames->locations.count - dropped;
}

size_t symbol_file_globals(struct symbol_file *file, const struct global_symbol **globals)
{
    *globals = NULL;
    return file->symbols ? symbol_table_globals(file->symbols, globals) : 0;
}
