/* An ELF file: its symbol tables, and the names, lines, types and variables that its DWARF and its
 * machine code give. */
#include <sys/stat.h>

#include "harness.h"
#include "symbolizer/roots.h"

/* The seeds are linked so that their code is here. */
enum {
    CODE_START = 0x1000,
    CODE_BYTES = 0x200,
    CODE_STEP = 5,
    FIELD_BYTES = 32
};

static void take_entry(void *table, const struct note *entry)
{
    if (entry->type == ENTRY_TYPE)
        type_entry_read(table, entry);
}

/* Stores them as `record` does, and reads them back as the replay does. */
static void read_types(struct symbol_file *file, const struct global_symbol *globals, size_t count)
{
    struct names names = {0};
    struct type_table table = {.names = &names};
    struct type_writer types = {.sink = {take_entry, &table}};
    struct module_types module = {0};
    struct root_writer roots = {&types, .module = &module};
    module_types_open(&module, file);
    for (uint64_t address = CODE_START; address < CODE_START + CODE_BYTES; address++) {
        struct call_evidence evidence = module_types_of_call(&module, address);
        type_writer_put_call(&types, module.reader, 0, address, &evidence);
        if (address % CODE_STEP == 0)
            roots_put_locals(&roots, address);
    }
    for (size_t i = 0; i < count; i++) {
        roots_put_variable(&roots, WANTED_GLOBAL, globals[i]);
        roots_put_vtable(&roots, globals[i].address + 2 * sizeof(void *), 0);
    }
    ARRAY_EACH (type, &table.types)
        for (uint64_t offset = 0; offset < FIELD_BYTES; offset += sizeof(void *))
            free(type_field_path(*type, offset, true));
    module_types_close(&module);
    type_writer_free(&types);
    type_table_free(&table);
    names_free(&names);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct module_identity module = {scratch_file("module", data, size), .file_size = size};
    struct stat status;
    if (stat(module.path, &status) == 0)
        module.file_mtime_ns =
            status.st_mtim.tv_sec * UINT64_C(1000000000) + status.st_mtim.tv_nsec;
    struct symbol_file *file =
        symbol_file_open(&module, &(struct file_search){.debug_root = module.path});
    if (!file)
        return 0;
    const struct source_location *locations;
    for (uint64_t address = CODE_START; address < CODE_START + CODE_BYTES; address += CODE_STEP)
        for (size_t i = symbol_file_resolve(file, address, &locations); i--;)
            fprintf(nowhere(), "%s%s", locations[i].function ?: "", locations[i].file ?: "");
    const struct global_symbol *globals;
    size_t count = symbol_file_globals(file, &globals);
    for (size_t i = 0; i < count; i++)
        fputs(globals[i].name, nowhere());
    read_types(file, globals, count);
    symbol_file_close(file);
    return 0;
}
