#include "symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <zlib.h>

#include "base/memory.h"
#include "base/text.h"

static bool is_supported(Elf *elf)
{
    const char *ident = elf && elf_kind(elf) == ELF_K_ELF ? elf_getident(elf, NULL) : NULL;
    return ident && ident[EI_CLASS] == ELFCLASS64 && ident[EI_DATA] == ELFDATA2LSB;
}

/* A descriptor that only stands for the file: getting it opens no device and waits for no pipe. */
static int find_under(const struct root_folder *root, const char *path)
{
    struct open_how how = {O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    return (int)syscall(SYS_openat2, root->descriptor, path, &how, sizeof how);
}

static int open_regular(const struct root_folder *root, const char *path)
{
    if (root) {
        int handle = find_under(root, path);
        if (handle < 0)
            return -1;
        AUTO_FREE char *link = format_string("/proc/self/fd/%d", handle);
        int descriptor = open_regular(NULL, link);
        close(handle);
        return descriptor;
    }
    /* Opening a device can have side effects, so stat first. The flags cover a race with a swap. */
    struct stat status;
    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return -1;
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

static bool attach(struct elf_file *file, struct stat *status)
{
    if (file->descriptor < 0 || fstat(file->descriptor, status) < 0 || !S_ISREG(status->st_mode))
        return false;
    elf_version(EV_CURRENT);
    file->elf = elf_begin(file->descriptor, ELF_C_READ, NULL);
    return is_supported(file->elf);
}

static struct elf_file *new_file(const struct root_folder *root, const char *path, int descriptor)
{
    struct elf_file *file = allocate(1, sizeof *file);
    *file = (struct elf_file){root, format_string("%s", path), .descriptor = descriptor};
    if (attach(file, &file->status))
        return file;
    elf_file_close(file);
    return NULL;
}

struct elf_file *elf_file_open(const struct root_folder *root, const char *path)
{
    return new_file(root, path, open_regular(root, path));
}

struct elf_file *elf_file_adopt(int descriptor)
{
    return new_file(NULL, "", descriptor);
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
    file->descriptor = open_regular(file->root, file->path);
    if (attach(file, &(struct stat){0}) && elf_file_unchanged(file))
        return true;
    elf_file_suspend(file);
    return false;
}

struct elf_file *elf_file_remember(const struct elf_file *file)
{
    struct elf_file *copy = allocate(1, sizeof *copy);
    *copy = (struct elf_file){file->root, format_string("%s", file->path), file->status,
                              .descriptor = -1};
    return copy;
}

struct elf_file *elf_file_copy(const struct elf_file *file)
{
    int copy = memfd_create(__func__, MFD_CLOEXEC);
    off_t done = 0, size = file->status.st_size;
    while (copy >= 0 && done < size && sendfile(copy, file->descriptor, &done, size - done) > 0)
        continue;
    if (copy >= 0 && done == size && elf_file_unchanged(file))
        return elf_file_adopt(copy);
    close(copy);
    return NULL;
}

static char *path_of(int descriptor)
{
    AUTO_FREE char *link = format_string("/proc/self/fd/%d", descriptor);
    char path[PATH_MAX];
    ssize_t size = readlink(link, path, sizeof path);
    return size > 0 && path[0] == '/' ? format_string("%.*s", (int)size, path) : NULL;
}

static char *real_path_under(const struct root_folder *root, const char *path)
{
    int handle = find_under(root, path);
    AUTO_FREE char *whole = path_of(handle), *prefix = path_of(root->descriptor);
    close(handle);
    if (!prefix || !starts_with(whole, prefix))
        return NULL;
    return format_string("%s", whole + (prefix[1] ? strlen(prefix) : 0));
}

char *elf_file_real_folder(const struct elf_file *file)
{
    char *path = file->root ? real_path_under(file->root, file->path) : realpath(file->path, NULL);
    if (path)
        *(strrchr(path, '/') ?: path) = '\0';
    return path;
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
