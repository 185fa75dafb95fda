#include "base/rebind.h"

#include <link.h>
#include <string.h>
#include <sys/mman.h>

#include "base/host.h"
#include "base/lookup.h"

struct request {
    const struct rebinding *rows, *end;
    struct span originals; /* covers every original function */
    bool refused;
};

static int protection_at(const struct dl_phdr_info *module, uintptr_t address)
{
    int protection = 0;
    for (const Elf64_Phdr *header = module->dlpi_phdr;
         header < module->dlpi_phdr + module->dlpi_phnum; header++) {
        uintptr_t start = module->dlpi_addr + header->p_vaddr, end = start + header->p_memsz;
        if (header->p_type == PT_GNU_RELRO &&
            span_has((struct span){start, page_down(end)}, address))
            return PROT_READ;
        if (header->p_type == PT_LOAD && span_has((struct span){start, end}, address))
            protection = PROT_READ | (header->p_flags & PF_W ? PROT_WRITE : 0) |
                         (header->p_flags & PF_X ? PROT_EXEC : 0);
    }
    return protection;
}

/* The span must lie within one segment. */
static bool set_writable(const struct dl_phdr_info *module, struct span span, bool writable)
{
    int protection = protection_at(module, span.start);
    uintptr_t start = page_down(span.start);
    return protection && SYS(SYS_mprotect, start, page_up(span.end) - start,
                             protection | (writable ? PROT_WRITE : 0)) == 0;
}

static void widen(struct span *span, const void *address, size_t size)
{
    uintptr_t start = (uintptr_t)address;
    span->start = span->end && span->start < start ? span->start : start;
    span->end = span->end > start + size ? span->end : start + size;
}

static const Elf64_Sym *function_of(const struct symbol_tables *tables, const struct rebinding *row)
{
    const Elf64_Sym *symbol =
        span_has(tables->module, row->library) ? lookup_symbol(tables, row->name) : NULL;
    return symbol && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC ? symbol : NULL;
}

static int rebind_symbols(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size;
    struct request *request = context;
    struct symbol_tables tables = lookup_tables(module);
    struct span symbols = {0};
    for (const struct rebinding *row = request->rows; row < request->end; row++) {
        const Elf64_Sym *symbol = function_of(&tables, row);
        if (symbol) {
            *row->original = lookup_address(&tables, symbol);
            widen(&request->originals, *row->original, 1);
            widen(&symbols, symbol, sizeof *symbol);
        }
    }
    if (!symbols.end || !set_writable(module, symbols, true)) {
        request->refused |= symbols.end != 0;
        return 0;
    }
    for (const struct rebinding *row = request->rows; row < request->end; row++) {
        Elf64_Sym *symbol = *row->original ? (Elf64_Sym *)function_of(&tables, row) : NULL;
        if (symbol)
            symbol->st_value = (uintptr_t)row->replacement - tables.bias;
    }
    set_writable(module, symbols, false);
    return 0;
}

static void rebind_slot(const struct dl_phdr_info *module, uintptr_t *slot, void *replacement,
                        struct request *request)
{
    struct span span = {(uintptr_t)slot, (uintptr_t)(slot + 1)};
    if (!set_writable(module, span, true)) {
        request->refused = true;
        return;
    }
    *(volatile uintptr_t *)slot = (uintptr_t)replacement;
    set_writable(module, span, false);
}

static void rebind_list(const struct dl_phdr_info *module, const struct symbol_tables *tables,
                        struct relocations list, struct request *request)
{
    for (size_t i = list.relative_count; list.items && i < list.bytes / sizeof *list.items; i++) {
        const Elf64_Rela *relocation = &list.items[i];
        const Elf64_Sym *symbol = &tables->symbols[ELF64_R_SYM(relocation->r_info)];
        uintptr_t *slot = (uintptr_t *)(tables->bias + relocation->r_offset);
        if (!arch_relocation_is_address(ELF64_R_TYPE(relocation->r_info)) ||
            (uintptr_t)slot % sizeof *slot || !span_has(request->originals, *slot) ||
            span_has(tables->module, *slot))
            continue;
        for (const struct rebinding *row = request->rows; row < request->end; row++)
            if (*slot == (uintptr_t)*row->original &&
                strcmp(tables->strings + symbol->st_name, row->name) == 0)
                rebind_slot(module, slot, row->replacement, request);
    }
}

static int rebind_references(struct dl_phdr_info *module, size_t size, void *request)
{
    (void)size;
    struct symbol_tables tables = lookup_tables(module);
    if (tables.symbols && tables.strings && tables.module.start != host.shim.start) {
        rebind_list(module, &tables, tables.data_relocations, request);
        rebind_list(module, &tables, tables.call_relocations, request);
    }
    return 0;
}

bool rebind(const struct rebinding *rows, size_t count)
{
    struct request request = {rows, .end = rows + count};
    dl_iterate_phdr(rebind_symbols, &request);
    if (request.originals.end)
        dl_iterate_phdr(rebind_references, &request);
    return !request.refused;
}
