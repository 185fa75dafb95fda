#include "base/rebind.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>

#include "base/host.h"
#include "base/lookup.h"

struct request {
    const struct rebinding *rows, *end;
    bool undoes;
    struct span replaced; /* covers every function that is being replaced */
    bool refused, postponed;
};

/* How long to wait for another thread to finish loading a module. */
enum {
    POSTPONEMENTS_MAX = 1000
};

static uintptr_t old_function(const struct request *request, const struct rebinding *row)
{
    return (uintptr_t)(request->undoes ? row->replacement : *row->original);
}

static uintptr_t new_function(const struct request *request, const struct rebinding *row)
{
    return (uintptr_t)(request->undoes ? *row->original : row->replacement);
}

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

/* The row's symbol, if it is yet to be changed. */
static Elf64_Sym *symbol_of(const struct symbol_tables *tables, const struct request *request,
                            const struct rebinding *row)
{
    const Elf64_Sym *symbol =
        span_has(tables->module, row->library) ? lookup_symbol(tables, row->name) : NULL;
    if (!symbol || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC)
        return NULL;
    uintptr_t address = tables->bias + symbol->st_value;
    bool is_due =
        request->undoes ? address == (uintptr_t)row->replacement : !span_has(host.shim, address);
    return is_due ? (Elf64_Sym *)symbol : NULL;
}

static int rebind_symbols(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size;
    struct request *request = context;
    struct symbol_tables tables = lookup_tables(module);
    struct span symbols = {0};
    for (const struct rebinding *row = request->rows; row < request->end; row++) {
        const Elf64_Sym *symbol = symbol_of(&tables, request, row);
        if (symbol) {
            *row->original = request->undoes ? *row->original : lookup_address(&tables, symbol);
            widen(&request->replaced, lookup_address(&tables, symbol), 1);
            widen(&symbols, symbol, sizeof *symbol);
        }
    }
    if (!symbols.end || !set_writable(module, symbols, true)) {
        request->refused |= symbols.end != 0;
        return 0;
    }
    for (const struct rebinding *row = request->rows; row < request->end; row++) {
        Elf64_Sym *symbol = *row->original ? symbol_of(&tables, request, row) : NULL;
        if (symbol)
            __atomic_store_n(&symbol->st_value, new_function(request, row) - tables.bias,
                             __ATOMIC_RELEASE);
    }
    set_writable(module, symbols, false);
    return 0;
}

/* `name` is that of the symbol that the slot refers to, or null if no relocation says. */
static void rebind_slot(const struct dl_phdr_info *module, uintptr_t *slot, const char *name,
                        bool is_internal, struct request *request)
{
    struct span span = {(uintptr_t)slot, (uintptr_t)(slot + 1)};
    uintptr_t old = *slot;
    for (const struct rebinding *row = request->rows; row < request->end; row++) {
        if (old != old_function(request, row) || !*row->original ||
            (is_internal && !row->interposes) || (name && strcmp(name, row->name) != 0))
            continue;
        if (!set_writable(module, span, true)) {
            request->refused = true;
            return;
        }
        __atomic_compare_exchange_n(slot, &old, new_function(request, row), false, __ATOMIC_RELEASE,
                                    __ATOMIC_RELAXED);
        set_writable(module, span, false);
        return;
    }
}

static void rebind_list(const struct dl_phdr_info *module, const struct symbol_tables *tables,
                        struct relocations list, struct request *request)
{
    for (size_t i = list.relative_count; list.items && i < list.bytes / sizeof *list.items; i++) {
        const Elf64_Rela *relocation = &list.items[i];
        const Elf64_Sym *symbol = &tables->symbols[ELF64_R_SYM(relocation->r_info)];
        uintptr_t *slot = (uintptr_t *)(tables->bias + relocation->r_offset);
        if (arch_relocation_is_address(ELF64_R_TYPE(relocation->r_info)) &&
            (uintptr_t)slot % sizeof *slot == 0 && span_has(request->replaced, *slot))
            rebind_slot(module, slot, tables->strings + symbol->st_name,
                        span_has(tables->module, *slot), request);
    }
}

/* The loader looks up malloc and free for itself, and keeps them among its read-only data. */
static void rebind_loader(const struct dl_phdr_info *module, struct request *request)
{
    for (const Elf64_Phdr *header = module->dlpi_phdr;
         header < module->dlpi_phdr + module->dlpi_phnum; header++) {
        uintptr_t *words = (uintptr_t *)((module->dlpi_addr + header->p_vaddr) & -sizeof *words);
        for (size_t i = 0; header->p_type == PT_GNU_RELRO && i < header->p_memsz / sizeof *words;
             i++)
            if (span_has(request->replaced, words[i]))
                rebind_slot(module, &words[i], NULL, true, request);
    }
}

static int rebind_references(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size;
    struct request *request = context;
    struct symbol_tables tables = lookup_tables(module);
    if (!tables.symbols || !tables.strings || tables.module.start == host.shim.start)
        return 0;
    /* dlopen lists a module before it relocates it, and must be able to write until then. */
    if (host.attached && _dl_find_object((void *)tables.symbols, &(struct dl_find_object){0})) {
        request->postponed = true;
        return 0;
    }
    rebind_list(module, &tables, tables.data_relocations, request);
    rebind_list(module, &tables, tables.call_relocations, request);
    if (host.attached && tables.module.start == host.loader.start)
        rebind_loader(module, request);
    return 0;
}

static bool carry_out(struct request request)
{
    dl_iterate_phdr(rebind_symbols, &request);
    for (int round = 0; request.replaced.end && round < POSTPONEMENTS_MAX; round++) {
        request.postponed = false;
        dl_iterate_phdr(rebind_references, &request);
        if (!request.postponed)
            break;
        sys_sleep(MILLISECONDS);
    }
    return !request.refused;
}

bool rebind(const struct rebinding *rows, size_t count)
{
    return carry_out((struct request){rows, .end = rows + count});
}

void rebind_undo(const struct rebinding *rows, size_t count)
{
    carry_out((struct request){rows, rows + count, .undoes = true});
}
