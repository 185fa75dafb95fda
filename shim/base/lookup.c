#include "base/lookup.h"

#include <string.h>
#include <sys/auxv.h>

enum {
    VERSION_HIDDEN = 0x8000
};

struct query {
    const char *name;
    uintptr_t after, within; /* an address in the module to start after, or to keep to */
    struct definition found;
};

struct symbol_tables lookup_tables(const struct dl_phdr_info *module)
{
    struct symbol_tables tables = {0};
    uintptr_t bias = module->dlpi_addr;
    const Elf64_Dyn *entry = NULL;
    for (size_t i = 0; i < module->dlpi_phnum; i++)
        if (module->dlpi_phdr[i].p_type == PT_DYNAMIC)
            entry = (const Elf64_Dyn *)(bias + module->dlpi_phdr[i].p_vaddr);
    for (; entry && entry->d_tag != DT_NULL; entry++) {
        /* The loader has relocated these, unless the section is read-only. */
        const void *table =
            (const void *)(entry->d_un.d_ptr + (entry->d_un.d_ptr < bias ? bias : 0));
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
        else if (entry->d_tag == DT_JMPREL)
            tables.call_relocations.items = table;
        else if (entry->d_tag == DT_PLTRELSZ)
            tables.call_relocations.bytes = entry->d_un.d_val;
    }
    return tables;
}

static bool defines(const struct symbol_tables *tables, uint32_t index, const char *name)
{
    const Elf64_Sym *symbol = &tables->symbols[index];
    return symbol->st_shndx != SHN_UNDEF && ELF64_ST_BIND(symbol->st_info) != STB_LOCAL &&
           !(tables->versions && tables->versions[index] & VERSION_HIDDEN) &&
           strcmp(tables->strings + symbol->st_name, name) == 0;
}

static const Elf64_Sym *find_by_gnu_hash(const struct symbol_tables *tables, const char *name)
{
    uint32_t hash = 5381;
    for (const char *c = name; *c; c++)
        hash = hash * 33 + (unsigned char)*c;
    const uint32_t *header = tables->gnu_hash;
    uint32_t bucket_count = header[0], first_hashed = header[1], bloom_words = header[2];
    const uint32_t *buckets = header + 4 + (size_t)bloom_words * 2, *chain = buckets + bucket_count;
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
        uint32_t link = chain[index - first_hashed];
        if ((link ^ hash) >> 1 == 0 && defines(tables, index, name))
            return &tables->symbols[index];
        if (link & 1)
            break;
    }
    return NULL;
}

const Elf64_Sym *lookup_symbol(const struct symbol_tables *tables, const char *name)
{
    if (!tables->symbols || !tables->strings)
        return NULL;
    if (tables->gnu_hash)
        return find_by_gnu_hash(tables, name);
    /* The older table is too rare to be worth its hash function: it also gives the count. */
    for (uint32_t index = 0; tables->sysv_hash && index < tables->sysv_hash[1]; index++)
        if (defines(tables, index, name))
            return &tables->symbols[index];
    return NULL;
}

static int search_module(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct query *query = context;
    struct definition found = {.module = {.start = UINTPTR_MAX}, .module_path = info->dlpi_name};
    for (const Elf64_Phdr *header = info->dlpi_phdr; header < info->dlpi_phdr + info->dlpi_phnum;
         header++) {
        uintptr_t start = info->dlpi_addr + header->p_vaddr, tls = (uintptr_t)info->dlpi_tls_data;
        if (header->p_type == PT_LOAD) {
            found.module.start = start < found.module.start ? start : found.module.start;
            found.module.end = start + header->p_memsz;
        } else if (header->p_type == PT_TLS && tls) {
            found.module_tls = (struct span){tls, tls + header->p_memsz};
        }
    }
    if (query->after) {
        query->after = span_has(found.module, query->after) ? 0 : query->after;
        return 0;
    }
    if (query->within && !span_has(found.module, query->within))
        return 0;

    struct symbol_tables tables = lookup_tables(info);
    const Elf64_Sym *symbol = lookup_symbol(&tables, query->name);
    if (!symbol)
        return 0;
    found.address = (void *)(info->dlpi_addr + symbol->st_value);
    found.size = symbol->st_size;
    if (ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC)
        found.address = ((void *(*)(unsigned long))found.address)(getauxval(AT_HWCAP));
    query->found = found;
    return 1;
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
    return search((struct query){.name = name, .after = (uintptr_t)search_module});
}

struct definition lookup_in(uintptr_t address, const char *name)
{
    return search((struct query){.name = name, .within = address});
}
