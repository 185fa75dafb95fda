#include "base/rebind.h"

#include <link.h>
#include <string.h>
#include <sys/mman.h>

#include "base/host.h"
#include "base/lookup.h"

struct request {
    struct rebinding *rebindings;
    size_t count;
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

static void overwrite(const struct dl_phdr_info *module, const uintptr_t *word, uintptr_t value)
{
    uintptr_t page = page_down((uintptr_t)word);
    int protection = protection_at(module, (uintptr_t)word);
    if (protection && SYS(SYS_mprotect, page, page_bytes(), protection | PROT_WRITE) == 0) {
        *(volatile uintptr_t *)word = value;
        SYS(SYS_mprotect, page, page_bytes(), protection);
    }
}

static void rebind_references(const struct dl_phdr_info *module, const struct symbol_tables *tables,
                              struct relocations list, const struct request *request)
{
    for (size_t i = 0; list.items && i < list.bytes / sizeof *list.items; i++) {
        const Elf64_Rela *relocation = &list.items[i];
        const Elf64_Sym *symbol = &tables->symbols[ELF64_R_SYM(relocation->r_info)];
        if (!arch_relocation_is_address(ELF64_R_TYPE(relocation->r_info)))
            continue;
        const uintptr_t *slot = (const uintptr_t *)(module->dlpi_addr + relocation->r_offset);
        if ((uintptr_t)slot % sizeof *slot || !span_has(host.allocator, *slot))
            continue;
        for (const struct rebinding *row = request->rebindings;
             row < request->rebindings + request->count; row++)
            if (*slot == (uintptr_t)row->original &&
                strcmp(tables->strings + symbol->st_name, row->name) == 0)
                overwrite(module, slot, (uintptr_t)row->replacement);
    }
}

static int rebind_module(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size;
    const struct request *request = context;
    struct symbol_tables tables = lookup_tables(module);
    if (!tables.symbols || !tables.strings)
        return 0;
    if (!span_has(host.allocator, (uintptr_t)tables.symbols)) {
        rebind_references(module, &tables, tables.data_relocations, request);
        rebind_references(module, &tables, tables.call_relocations, request);
        return 0;
    }
    for (const struct rebinding *row = request->rebindings;
         row < request->rebindings + request->count; row++) {
        const Elf64_Sym *symbol = row->original ? lookup_symbol(&tables, row->name) : NULL;
        if (symbol && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC)
            overwrite(module, &symbol->st_value, (uintptr_t)row->replacement - module->dlpi_addr);
    }
    return 0;
}

void rebind_allocator(struct rebinding *rebindings, size_t count)
{
    for (struct rebinding *row = rebindings; row < rebindings + count; row++)
        row->original = lookup_in(host.allocator.start, row->name).address;
    dl_iterate_phdr(rebind_module, &(struct request){rebindings, count});
}
