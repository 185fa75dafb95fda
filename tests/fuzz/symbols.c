/* An ELF file: its symbol tables, and the names and lines that its DWARF gives to its code. */
#include <sys/stat.h>

#include "harness.h"
#include "symbols/symbol_file.h"

/* The seeds are linked so that their code is here. */
enum {
    CODE_START = 0x1000,
    CODE_BYTES = 0x200,
    CODE_STEP = 5
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct module_identity module = {scratch_file("module", data, size), .file_size = size};
    struct stat status;
    if (stat(module.path, &status) == 0)
        module.file_mtime_ns =
            status.st_mtim.tv_sec * UINT64_C(1000000000) + status.st_mtim.tv_nsec;
    struct symbol_file *file = symbol_file_open(&module, module.path);
    if (!file)
        return 0;
    const struct source_location *locations;
    for (uint64_t address = CODE_START; address < CODE_START + CODE_BYTES; address += CODE_STEP)
        for (size_t i = symbol_file_resolve(file, address, &locations); i--;)
            fprintf(nowhere(), "%s%s", locations[i].function ?: "", locations[i].file ?: "");
    const struct global_symbol *globals;
    for (size_t i = symbol_file_globals(file, &globals); i--;)
        fputs(globals[i].name, nowhere());
    symbol_file_close(file);
    return 0;
}
