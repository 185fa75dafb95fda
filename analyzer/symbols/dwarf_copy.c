#include "symbols/dwarf_copy.h"

#include <dwarf.h>
#include <endian.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>
#include <zlib.h>
#include <zstd.h>

#include "base/memory.h"

#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif

#define LONGEST_LENGTH_FIELD 12
/* Four times what deflate can reach. A section that claims more is damaged. */
#define GREATEST_COMPRESSION 4096

static const char section_names[SECTION_COUNT][24] = {
    [SECTION_INFO] = ".debug_info",         [SECTION_LINE] = ".debug_line",
    [SECTION_ABBREV] = ".debug_abbrev",     [SECTION_ARANGES] = ".debug_aranges",
    [SECTION_ADDR] = ".debug_addr",         [SECTION_RANGES] = ".debug_ranges",
    [SECTION_RNGLISTS] = ".debug_rnglists", [SECTION_STR] = ".debug_str",
    [SECTION_LINE_STR] = ".debug_line_str", [SECTION_STR_OFFSETS] = ".debug_str_offsets",
    [SECTION_LOC] = ".debug_loc",           [SECTION_LOCLISTS] = ".debug_loclists",
    [SECTION_TYPES] = ".debug_types",
};

/* The start of the copy. The sections' contents follow. */
struct headers {
    Elf64_Ehdr file;
    Elf64_Shdr null, names, sections[SECTION_COUNT];
    struct {
        char empty[8], sections[sizeof section_names];
    } strings;
};

struct section {
    uint64_t stored_offset, stored_size;
    uint32_t compression;
    uint8_t *bytes;
    size_t size, ready;
    uint8_t *deflated; /* Null unless more can be inflated. */
    z_stream stream;
};

struct dwarf_copy {
    struct headers *headers;
    struct section sections[SECTION_COUNT];
    Elf *elf;
    Dwarf *dwarf;
    struct elf_file *unread_locations; /* Suspended; null once they are read. */
};

static void measure(struct section *section, const struct elf_file *file, const char *name)
{
    GElf_Shdr header;
    if (!elf_file_section(file, name, &header))
        return;
    union {
        Elf64_Chdr standard;
        struct __attribute__((packed)) {
            char magic[4];
            uint64_t size;
        } gnu;
    } prefix = {0};
    if (!elf_file_read(file, header.sh_offset, &prefix, MIN(sizeof prefix, header.sh_size)))
        return;
    size_t skipped = 0;
    section->size = header.sh_size;
    if (header.sh_flags & SHF_COMPRESSED) {
        skipped = sizeof prefix.standard;
        section->compression = prefix.standard.ch_type;
        section->size = prefix.standard.ch_size;
    } else if (memcmp(prefix.gnu.magic, "ZLIB", 4) == 0) {
        skipped = sizeof prefix.gnu;
        section->compression = ELFCOMPRESS_ZLIB;
        section->size = be64toh(prefix.gnu.size);
    }
    if (header.sh_size <= skipped || section->size / GREATEST_COMPRESSION > header.sh_size)
        section->size = 0;
    section->stored_offset = header.sh_offset + skipped;
    section->stored_size = header.sh_size - skipped;
}

static void stop_inflating(struct section *section)
{
    if (section->deflated)
        inflateEnd(&section->stream);
    free(section->deflated);
    section->deflated = NULL;
}

/* After damage the rest of the section stays zero, which DWARF reads as nothing. */
static void make_ready(struct section *section, uint64_t wanted)
{
    z_stream *stream = &section->stream;
    wanted = MIN(wanted, section->size);
    while (section->deflated && section->ready < wanted) {
        stream->avail_in = (uInt)MIN(section->stored_size - stream->total_in, UINT_MAX);
        stream->avail_out = (uInt)MIN(wanted - section->ready, UINT_MAX);
        int status = inflate(stream, Z_NO_FLUSH);
        section->ready = stream->total_out;
        if (status != Z_OK || section->ready == section->size)
            stop_inflating(section);
    }
}

static bool load(struct section *section, const struct elf_file *file)
{
    if (!section->size)
        return true;
    if (!section->compression) {
        section->ready = MIN(section->size, section->stored_size);
        return elf_file_read(file, section->stored_offset, section->bytes, section->ready);
    }
    AUTO_FREE uint8_t *stored = allocate(section->stored_size, 1);
    if (!elf_file_read(file, section->stored_offset, stored, section->stored_size))
        return false;
    if (section->compression == ELFCOMPRESS_ZSTD) {
        section->ready = section->size;
        return ZSTD_decompress(section->bytes, section->size, stored, section->stored_size) ==
               section->size;
    }
    if (section->compression != ELFCOMPRESS_ZLIB || inflateInit(&section->stream) != Z_OK)
        return false;
    /* The checksum comes only after the bytes have been used, so it is not worth its time. */
    inflateValidate(&section->stream, 0);
    section->stream.next_in = section->deflated = stored;
    section->stream.next_out = section->bytes;
    stored = NULL;
    return true;
}

static void write_headers(struct dwarf_copy *copy)
{
    struct headers *headers = copy->headers;
    headers->file = (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_DYN,
        .e_version = EV_CURRENT,
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_shoff = offsetof(struct headers, null),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = 2 + SECTION_COUNT,
        .e_shstrndx = 1,
    };
    headers->names = (Elf64_Shdr){
        .sh_type = SHT_STRTAB,
        .sh_offset = offsetof(struct headers, strings),
        .sh_size = sizeof headers->strings,
    };
    memcpy(headers->strings.sections, section_names, sizeof section_names);
    size_t offset = sizeof *headers;
    for (size_t i = 0; i < SECTION_COUNT; i++) {
        struct section *section = &copy->sections[i];
        section->bytes = (uint8_t *)headers + offset;
        headers->sections[i] = (Elf64_Shdr){
            .sh_name = (Elf64_Word)(sizeof headers->strings.empty + i * sizeof section_names[0]),
            .sh_type = section->size ? SHT_PROGBITS : SHT_NOBITS,
            .sh_offset = offset,
            .sh_size = section->size,
        };
        offset += section->size + SECTION_GAP;
    }
}

static bool build(struct dwarf_copy *copy, const struct elf_file *file)
{
    size_t size = sizeof *copy->headers;
    for (size_t i = 0; i < SECTION_COUNT; i++) {
        measure(&copy->sections[i], file, section_names[i]);
        size += copy->sections[i].size + SECTION_GAP;
    }
    /* A damaged file may claim any size, so a failure here must not end the process. */
    copy->headers = calloc(size, 1);
    if (!copy->headers)
        return false;
    write_headers(copy);
    for (size_t i = 0; i < SECTION_COUNT; i++) {
        if (i == SECTION_LOC || i == SECTION_LOCLISTS)
            continue;
        if (!load(&copy->sections[i], file))
            return false;
        if (i != SECTION_INFO && i != SECTION_LINE)
            make_ready(&copy->sections[i], UINT64_MAX);
    }
    copy->unread_locations = elf_file_remember(file);
    copy->elf = elf_memory((char *)copy->headers, size);
    copy->dwarf = copy->elf ? dwarf_begin_elf(copy->elf, DWARF_C_READ, NULL) : NULL;
    return copy->dwarf && elf_file_unchanged(file);
}

struct dwarf_copy *dwarf_copy_read(const struct elf_file *file)
{
    struct dwarf_copy *copy = allocate(1, sizeof *copy);
    if (build(copy, file))
        return copy;
    dwarf_copy_free(copy);
    return NULL;
}

void dwarf_copy_free(struct dwarf_copy *copy)
{
    if (!copy)
        return;
    dwarf_end(copy->dwarf);
    elf_end(copy->elf);
    for (size_t i = 0; i < SECTION_COUNT; i++)
        stop_inflating(&copy->sections[i]);
    elf_file_close(copy->unread_locations);
    free(copy->headers);
    free(copy);
}

Dwarf *dwarf_copy_dwarf(const struct dwarf_copy *copy)
{
    return copy->dwarf;
}

void dwarf_copy_locations(struct dwarf_copy *copy)
{
    struct elf_file *file = copy->unread_locations;
    if (file && elf_file_resume(file)) {
        for (size_t i = SECTION_LOC; i <= SECTION_LOCLISTS; i++) {
            struct section *section = &copy->sections[i];
            if (load(section, file) && elf_file_unchanged(file))
                make_ready(section, UINT64_MAX);
            else
                memset(section->bytes, 0, section->size);
        }
    }
    elf_file_close(file);
    copy->unread_locations = NULL;
}

struct cursor dwarf_copy_section(struct dwarf_copy *copy, enum dwarf_section which)
{
    struct section *section = &copy->sections[which];
    make_ready(section, UINT64_MAX);
    return (struct cursor){section->bytes, section->bytes + section->ready};
}

struct cursor dwarf_copy_unit(struct dwarf_copy *copy, enum dwarf_section which, uint64_t offset)
{
    struct section *section = &copy->sections[which];
    offset = MIN(offset, section->size);
    make_ready(section, offset + LONGEST_LENGTH_FIELD);
    struct cursor rest = {section->bytes + offset, section->bytes + section->size};
    size_t offset_size;
    const uint8_t *end = cursor_unit(&rest, &offset_size).end;
    make_ready(section, (uint64_t)(end - section->bytes));
    return (struct cursor){section->bytes + offset, end};
}

bool read_next_unit(Dwarf *dwarf, Dwarf_Off *offset, Dwarf_Die *unit)
{
    Dwarf_Off next;
    size_t header_size;
    if (!dwarf || dwarf_nextcu(dwarf, *offset, &next, &header_size, NULL, NULL, NULL) != 0 ||
        next <= *offset || !dwarf_offdie(dwarf, *offset + header_size, unit))
        return false;
    *offset = next;
    return true;
}

bool dwarf_copy_next_unit(struct dwarf_copy *copy, Dwarf_Off *offset, Dwarf_Die *unit)
{
    dwarf_copy_unit(copy, SECTION_INFO, *offset);
    return read_next_unit(copy->dwarf, offset, unit);
}

/* libdw 0.188 takes these offsets to be in the referring file, and so finds some other entry. */
static bool follow_to_supplement(struct dwarf_copy *copy, const Dwarf_Attribute *reference,
                                 Dwarf_Die *target)
{
    /* Null also for a reference in the supplementary file itself, which may have none. */
    Dwarf *supplement = dwarf_getalt(dwarf_cu_getdwarf(reference->cu));
    if (!supplement)
        return false;
    const struct section *info = &copy->sections[SECTION_INFO];
    struct cursor value = {reference->valp, info->bytes + info->size};
    uint64_t offset = cursor_fixed(&value, reference->form == DW_FORM_ref_sup4 ? 4 : 8);
    return dwarf_offdie(supplement, offset, target) != NULL;
}

bool dwarf_copy_follow(struct dwarf_copy *copy, Dwarf_Die *die, unsigned attribute,
                       Dwarf_Die *target)
{
    Dwarf_Attribute reference;
    if (!dwarf_attr(die, attribute, &reference))
        return false;
    if (reference.form == DW_FORM_ref_sup4 || reference.form == DW_FORM_ref_sup8)
        return follow_to_supplement(copy, &reference, target);
    if (reference.form == DW_FORM_ref_addr || reference.form == DW_FORM_ref_sig8)
        dwarf_copy_section(copy, SECTION_INFO);
    return dwarf_formref_die(&reference, target) != NULL;
}
