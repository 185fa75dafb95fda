#include "symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/memory.h"

static bool is_supported(Elf *elf)
{
    const char *ident = elf && elf_kind(elf) == ELF_K_ELF ? elf_getident(elf, NULL) : NULL;
    return ident && ident[EI_CLASS] == ELFCLASS64 && ident[EI_DATA] == ELFDATA2LSB;
}

static bool attach(struct elf_file *file, struct stat *status)
{
    /* Opening a device can have side effects, so stat first. The flags cover a race with a swap. */
    if (stat(file->path, status) < 0 || !S_ISREG(status->st_mode))
        return false;
    file->descriptor = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (file->descriptor < 0 || fstat(file->descriptor, status) < 0 || !S_ISREG(status->st_mode))
        return false;
    elf_version(EV_CURRENT);
    file->elf = elf_begin(file->descriptor, ELF_C_READ, NULL);
    return is_supported(file->elf);
}

struct elf_file *elf_file_open(const char *path)
{
    struct elf_file *file = allocate(1, sizeof *file);
    file->path = format_string("%s", path);
    file->descriptor = -1;
    if (attach(file, &file->status))
        return file;
    elf_file_close(file);
    return NULL;
}

void elf_file_close(struct elf_file *file)
{
    if (!file)
        return;
    elf_file_suspend(file);
    free(file->path);
    free(file);
}

void elf_file_suspend(struct elf_file *file)
{
    elf_end(file->elf);
    file->elf = NULL;
    if (file->descriptor >= 0)
        close(file->descriptor);
    file->descriptor = -1;
}

bool elf_file_resume(struct elf_file *file)
{
    struct stat status;
    if (attach(file, &status) && elf_file_unchanged(file))
        return true;
    elf_file_suspend(file);
    return false;
}

struct elf_file *elf_file_remember(const struct elf_file *file)
{
    struct elf_file *copy = allocate(1, sizeof *copy);
    *copy = (struct elf_file){format_string("%s", file->path), file->status, .descriptor = -1};
    return copy;
}

bool elf_file_unchanged(const struct elf_file *file)
{
    const struct stat *then = &file->status;
    struct stat now;
    return fstat(file->descriptor, &now) == 0 && now.st_dev == then->st_dev &&
           now.st_ino == then->st_ino && now.st_size == then->st_size &&
           now.st_mtim.tv_sec == then->st_mtim.tv_sec &&
           now.st_mtim.tv_nsec == then->st_mtim.tv_nsec;
}

bool elf_file_has_build_id(const struct elf_file *file, const void *build_id, size_t size)
{
    const void *own;
    return size && dwelf_elf_gnu_build_id(file->elf, &own) == (ssize_t)size &&
           memcmp(own, build_id, size) == 0;
}

bool elf_file_has_crc(const struct elf_file *file, uint32_t crc)
{
    uint8_t block[1 << 16];
    uint64_t size = (uint64_t)file->status.st_size;
    uLong sum = 0;
    for (uint64_t offset = 0; offset < size; offset += sizeof block) {
        size_t length = MIN(size - offset, sizeof block);
        if (!elf_file_read(file, offset, block, length))
            return false;
        sum = crc32_z(sum, block, length);
    }
    return sum == crc;
}

static bool is_stored(const struct elf_file *file, const GElf_Shdr *header)
{
    uint64_t size = (uint64_t)file->status.st_size;
    return header->sh_type != SHT_NOBITS && header->sh_size && header->sh_offset <= size &&
           header->sh_size <= size - header->sh_offset;
}

bool elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
    size_t names;
    if (elf_getshdrstrndx(file->elf, &names) < 0)
        return false;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        if (!gelf_getshdr(section, header) || !is_stored(file, header))
            continue;
        const char *own = elf_strptr(file->elf, names, header->sh_name);
        if (own && (strcmp(own, name) == 0 ||
                    (strncmp(own, ".zdebug", 7) == 0 && strcmp(own + 2, name + 1) == 0)))
            return true;
    }
    return false;
}

bool elf_file_read(const struct elf_file *file, uint64_t offset, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t got =
            pread(file->descriptor, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got > 0)
            done += (size_t)got;
        else if (got == 0 || errno != EINTR)
            return false;
    }
    return true;
}

void *elf_file_contents(const struct elf_file *file, const GElf_Shdr *header)
{
    if (!is_stored(file, header))
        return NULL;
    char *bytes = allocate(header->sh_size + 1, 1);
    if (elf_file_read(file, header->sh_offset, bytes, header->sh_size))
        return bytes;
    free(bytes);
    return NULL;
}
