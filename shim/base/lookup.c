#include "base/lookup.h"

#include <string.h>
#include <sys/auxv.h>

enum {
    VERSION_HIDDEN = 0x8000
};

struct query {
    const char *name;
    /* Addresses in the module to start after, to search alone, or to leave out. */
    uintptr_t after, within, except;
    struct definition found;
};

static bool shim_is_late;

static struct span span_of(const struct dl_phdr_info *module)
{
    struct span span = {.start = UINTPTR_MAX};
    for (const Elf64_Phdr *header = module->dlpi_phdr;
         header < module->dlpi_phdr + module->dlpi_phnum; header++) {
        uintptr_t start = module->dlpi_addr + header->p_vaddr;
        if (header->p_type == PT_LOAD)
            span = (struct span){start < span.start ? start : span.start, start + header->p_memsz};
    }
    return span;
}

struct symbol_tables lookup_tables(const struct dl_phdr_info *module)
{
    uintptr_t bias = module->dlpi_addr;
    struct symbol_tables tables = {span_of(module), bias, .symbols = NULL};
    const Elf64_Dyn *entry = NULL;
    for (size_t i = 0; i < module->dlpi_phnum; i++)
        if (module->dlpi_phdr[i].p_type == PT_DYNAMIC)
            entry = (const Elf64_Dyn *)(bias + module->dlpi_phdr[i].p_vaddr);
    for (; entry && entry->d_tag != DT_NULL; entry++) {
        /* The loader has relocated these, unless the section is read-only, as a vDSO's is. */
        uintptr_t address = entry->d_un.d_ptr;
        const void *table = (const void *)(address + (span_has(tables.module, address) ? 0 : bias));
        if (entry->d_tag == DT_SYMTAB)
            tables.symbols = table;
        else if (entry->d_tag == DT_STRTAB)
            tables.strings = table;
        else if (entry->d_tag == DT_VERSYM)
            tables.versions = table;
        else if (entry->d_tag == DT_GNU_HASH)
            tables.gnu_hash = table;
        else if (entry->d_tag == DT_HASH)
            tables.sysv_hash = table;
        else if (entry->d_tag == DT_RELA)
            tables.data_relocations.items = table;
        else if (entry->d_tag == DT_RELASZ)
            tables.data_relocations.bytes = entry->d_un.d_val;
        else if (entry->d_tag == DT_RELACOUNT)
            tables.data_relocations.relative_count = entry->d_un.d_val;
        else if (entry->d_tag == DT_DEBUG)
            tables.debug = (const void *)address;
        else if (entry->d_tag == DT_JMPREL)
            tables.call_relocations.items = table;
        else if (entry->d_tag == DT_PLTRELSZ)
            tables.call_relocations.bytes = entry->d_un.d_val;
    }
    return tables;
}

/* Stores the symbol if it defines the name, and returns whether it is the default version. A
 * library may have only another one, as libc_malloc_debug.so does, and programs bind to that. */
static bool consider(const struct symbol_tables *tables, uint32_t index, const char *name,
                     const Elf64_Sym **found)
{
    const Elf64_Sym *symbol = &tables->symbols[index];
    if (symbol->st_shndx == SHN_UNDEF || ELF64_ST_BIND(symbol->st_info) == STB_LOCAL ||
        strcmp(tables->strings + symbol->st_name, name) != 0)
        return false;
    *found = symbol;
    return !(tables->versions && tables->versions[index] & VERSION_HIDDEN);
}

static const Elf64_Sym *find_by_gnu_hash(const struct symbol_tables *tables, const char *name)
{
    uint32_t hash = 5381;
    for (const char *c = name; *c; c++)
        hash = hash * 33 + (unsigned char)*c;
    const uint32_t *header = tables->gnu_hash;
    uint32_t bucket_count = header[0], first_hashed = header[1], bloom_words = header[2];
    const uint32_t *buckets = header + 4 + (size_t)bloom_words * 2, *chain = buckets + bucket_count;
    const Elf64_Sym *found = NULL;
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
        uint32_t link = chain[index - first_hashed];
        if (((link ^ hash) >> 1 == 0 && consider(tables, index, name, &found)) || link & 1)
            break;
    }
    return found;
}

const Elf64_Sym *lookup_symbol(const struct symbol_tables *tables, const char *name)
{
    if (!tables->symbols || !tables->strings)
        return NULL;
    if (tables->gnu_hash)
        return find_by_gnu_hash(tables, name);
    /* The SysV hash table is rare, so it is used only for its count, in a linear search. */
    const Elf64_Sym *found = NULL;
    for (uint32_t index = 0; tables->sysv_hash && index < tables->sysv_hash[1]; index++)
        if (consider(tables, index, name, &found))
            break;
    return found;
}

void *lookup_address(const struct symbol_tables *tables, const Elf64_Sym *symbol)
{
    void *address = (void *)(tables->bias + symbol->st_value);
    return ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC
               ? ((void *(*)(unsigned long))address)(getauxval(AT_HWCAP))
               : address;
}

static struct span thread_local_data(const struct dl_phdr_info *module)
{
    uintptr_t start = (uintptr_t)module->dlpi_tls_data;
    for (size_t i = 0; start && i < module->dlpi_phnum; i++)
        if (module->dlpi_phdr[i].p_type == PT_TLS)
            return (struct span){start, start + module->dlpi_phdr[i].p_memsz};
    return (struct span){0};
}

static int search_module(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct query *query = context;
    if (query->after) {
        query->after = span_has(span_of(info), query->after) ? 0 : query->after;
        return 0;
    }
    if ((query->within && !span_has(span_of(info), query->within)) ||
        (query->except && span_has(span_of(info), query->except)))
        return 0;

    struct symbol_tables tables = lookup_tables(info);
    const Elf64_Sym *symbol = lookup_symbol(&tables, query->name);
    if (symbol)
        query->found = (struct definition){lookup_address(&tables, symbol), symbol->st_size,
                                           tables.module, info->dlpi_name, thread_local_data(info)};
    return symbol != NULL;
}

static struct definition search(struct query query)
{
    dl_iterate_phdr(search_module, &query);
    return query.found;
}

struct definition lookup_first(const char *name)
{
    return search((struct query){.name = name});
}

struct definition lookup_next(const char *name)
{
    uintptr_t shim = (uintptr_t)search_module;
    return search(shim_is_late ? (struct query){name, .except = shim}
                               : (struct query){name, .after = shim});
}

bool lookup_shim_is_late(void)
{
    shim_is_late = !lookup_next("gnu_get_libc_version").address;
    return shim_is_late;
}

struct definition lookup_in(uintptr_t address, const char *name)
{
    return search((struct query){.name = name, .within = address});
}

static int take_debug(struct dl_phdr_info *info, size_t size, void *debug)
{
    (void)size;
    *(const struct r_debug_extended **)debug = lookup_tables(info).debug;
    return 1;
}

const struct r_debug_extended *lookup_namespaces(void)
{
    const struct r_debug_extended *debug = NULL;
    dl_iterate_phdr(take_debug, &debug);
    return debug;
}
