#include "symbols/module_code.h"

#include <dwarf.h>

#include "base/array.h"

#define PIECE_BYTES (64 << 10)

struct segment {
    uint64_t address, offset, size;
    bool is_code;
    uint8_t *bytes;
    ARRAY(bool) has_piece;
};

struct module_code {
    struct elf_file *file; /* suspended */
    unsigned machine;
    bool has_segments, has_cfi, has_imports;
    ARRAY(struct segment) segments;
    Elf *cfi_elf; /* holds the bytes of `cfi` */
    Dwarf_CFI *cfi;
    ARRAY(struct import) imports; /* in order of slot */
    char *import_names;
};

struct module_code *module_code_new(const struct elf_file *binary)
{
    struct module_code *code = allocate(1, sizeof *code);
    GElf_Ehdr header;
    code->file = elf_file_remember(binary);
    code->machine = gelf_getehdr(binary->elf, &header) ? header.e_machine : EM_NONE;
    return code;
}

void module_code_free(struct module_code *code)
{
    if (!code)
        return;
    ARRAY_EACH (segment, &code->segments) {
        free(segment->bytes);
        array_free(&segment->has_piece);
    }
    array_free(&code->segments);
    array_free(&code->imports);
    free(code->import_names);
    if (code->cfi)
        dwarf_cfi_end(code->cfi);
    elf_end(code->cfi_elf);
    elf_file_close(code->file);
    free(code);
}

unsigned module_code_machine(const struct module_code *code)
{
    return code->machine;
}

/* Calls `read` with the file open, the first time. */
static void read_once(struct module_code *code, bool *is_read, void (*read)(struct module_code *))
{
    if (!*is_read && elf_file_resume(code->file)) {
        read(code);
        elf_file_suspend(code->file);
    }
    *is_read = true;
}

static void read_segments(struct module_code *code)
{
    uint64_t file_size = (uint64_t)code->file->status.st_size;
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(code->file->elf, i, &header); i++)
        if (header.p_type == PT_LOAD && (header.p_flags & PF_X || !(header.p_flags & PF_W)) &&
            header.p_offset <= file_size && header.p_filesz <= file_size - header.p_offset)
            array_push(&code->segments, {.address = header.p_vaddr,
                                         .offset = header.p_offset,
                                         .size = header.p_filesz,
                                         .is_code = header.p_flags & PF_X});
}

static bool read_piece(struct module_code *code, struct segment *segment, uint64_t piece)
{
    bool *has_piece = array_at(&segment->has_piece, piece);
    if (*has_piece || !elf_file_resume(code->file))
        return *has_piece;
    /* The pages of the pieces that are never read cost nothing. */
    segment->bytes = segment->bytes ?: allocate(segment->size, 1);
    uint64_t start = piece * PIECE_BYTES;
    *has_piece = elf_file_read(code->file, segment->offset + start, segment->bytes + start,
                               MIN(PIECE_BYTES, segment->size - start)) &&
                 elf_file_unchanged(code->file);
    elf_file_suspend(code->file);
    return *has_piece;
}

static struct cursor read_bytes(struct module_code *code, uint64_t address, size_t size,
                                bool only_code)
{
    read_once(code, &code->has_segments, read_segments);
    ARRAY_EACH (segment, &code->segments) {
        uint64_t start = address - segment->address;
        if (start >= segment->size || !size || (only_code && !segment->is_code))
            continue;
        uint64_t end = start + MIN(size, segment->size - start);
        for (uint64_t piece = start / PIECE_BYTES; piece * PIECE_BYTES < end; piece++)
            if (!read_piece(code, segment, piece))
                return (struct cursor){0};
        return (struct cursor){segment->bytes + start, segment->bytes + end};
    }
    return (struct cursor){0};
}

struct cursor module_code_bytes(struct module_code *code, uint64_t address, size_t size)
{
    return read_bytes(code, address, size, true);
}

struct cursor module_code_constants(struct module_code *code, uint64_t address, size_t size)
{
    return read_bytes(code, address, size, false);
}

static void read_cfi(struct module_code *code)
{
    /* Without the section, libdw would read the whole file to look for the rules. */
    if (!elf_file_section(code->file, ".eh_frame", &(GElf_Shdr){0}))
        return;
    code->cfi_elf = elf_begin(code->file->descriptor, ELF_C_READ, NULL);
    code->cfi = dwarf_getcfi_elf(code->cfi_elf);
    elf_cntl(code->cfi_elf, ELF_C_FDDONE);
    if (code->cfi && !elf_file_unchanged(code->file)) {
        dwarf_cfi_end(code->cfi);
        code->cfi = NULL;
    }
}

Dwarf_CFI *module_code_cfi(struct module_code *code)
{
    read_once(code, &code->has_cfi, read_cfi);
    return code->cfi;
}

bool module_code_cfa(struct module_code *code, uint64_t address, unsigned *base, int64_t *offset)
{
    AUTO_FREE Dwarf_Frame *frame = NULL;
    Dwarf_Op *ops;
    size_t count;
    if (!module_code_cfi(code) || dwarf_cfi_addrframe(code->cfi, address, &frame) != 0 ||
        dwarf_frame_cfa(frame, &ops, &count) != 0 || count != 1 || ops->atom != DW_OP_bregx)
        return false;
    *base = (unsigned)ops->number;
    *offset = (int64_t)ops->number2;
    return true;
}

static bool fills_slot(const Elf64_Rela *relocation)
{
    uint64_t type = ELF64_R_TYPE(relocation->r_info);
    return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_AARCH64_JUMP_SLOT ||
           type == R_AARCH64_GLOB_DAT;
}

static int by_slot(const void *left, const void *right)
{
    const struct import *a = left, *b = right;
    return COMPARE(a->slot, b->slot);
}

static void read_imports(struct module_code *code)
{
    static const char *const sections[] = {".rela.plt", ".rela.dyn"};
    GElf_Shdr table, names, header;
    if (!elf_file_section(code->file, ".dynsym", &table) ||
        !elf_file_section(code->file, ".dynstr", &names))
        return;
    AUTO_FREE Elf64_Sym *symbols = elf_file_contents(code->file, &table);
    code->import_names = elf_file_contents(code->file, &names);
    for (size_t s = 0; symbols && code->import_names && s < COUNT_OF(sections); s++) {
        AUTO_FREE Elf64_Rela *relocations = elf_file_section(code->file, sections[s], &header)
                                                ? elf_file_contents(code->file, &header)
                                                : NULL;
        for (size_t i = 0; relocations && i < header.sh_size / sizeof *relocations; i++) {
            uint64_t index = ELF64_R_SYM(relocations[i].r_info);
            if (!fills_slot(&relocations[i]) || index >= table.sh_size / sizeof *symbols ||
                symbols[index].st_name >= names.sh_size)
                continue;
            const Elf64_Sym *symbol = &symbols[index];
            bool is_defined =
                symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) != STT_GNU_IFUNC;
            array_push(&code->imports,
                       {relocations[i].r_offset, code->import_names + symbol->st_name,
                        is_defined ? symbol->st_value : 0});
        }
    }
    if (!elf_file_unchanged(code->file))
        code->imports.count = 0;
    array_sort(&code->imports, by_slot);
}

const struct import *module_code_import(struct module_code *code, uint64_t slot)
{
    read_once(code, &code->has_imports, read_imports);
    const struct import *import = array_last_at_most(&code->imports, slot, slot);
    return import && import->slot == slot ? import : NULL;
}
