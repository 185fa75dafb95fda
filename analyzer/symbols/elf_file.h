/* One ELF file on disk. It is read and never mapped, so truncating it cannot raise SIGBUS. */
#pragma once

#include <gelf.h>
#include <stdbool.h>
#include <sys/stat.h>

/* The root of another process's file system. No path under it leads out of it, whatever its
 * symbolic links say. Before Linux 5.6, which has no openat2, nothing is found under it. */
struct root_folder {
    int descriptor;
};

struct elf_file {
    const struct root_folder *root; /* null for our own; it must outlast the file */
    char *path;
    struct stat status;
    int descriptor;
    Elf *elf; /* Null while suspended. */
};

/* Null unless the path names a regular file that is 64-bit little-endian ELF. */
struct elf_file *elf_file_open(const struct root_folder *root, const char *path);
void elf_file_close(struct elf_file *file);

/* The same for an open file, which the result then owns. It has no path, and cannot be resumed. */
struct elf_file *elf_file_adopt(int descriptor);

/* Such a file with a copy of the contents, in memory; or null. */
struct elf_file *elf_file_copy(const struct elf_file *file);

/* The folder that the file is in, after all symbolic links, for the caller to free; or null. */
char *elf_file_real_folder(const struct elf_file *file);

/* Gives up the descriptor. Resuming fails if the path no longer names the same, unchanged file. */
void elf_file_suspend(struct elf_file *file);
bool elf_file_resume(struct elf_file *file);

/* A suspended copy, for the caller to close. */
struct elf_file *elf_file_remember(const struct elf_file *file);

/* Whether nothing has written to the open file, so that what was read from it can be trusted. */
bool elf_file_unchanged(const struct elf_file *file);

bool elf_file_has_build_id(const struct elf_file *file, const void *build_id, size_t size);
bool elf_file_has_crc(const struct elf_file *file, uint32_t crc);

/* Finds a section whose contents are in the file. ".debug_x" also finds ".zdebug_x". */
bool elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);

static inline bool elf_file_has_section(const struct elf_file *file, const char *name)
{
    return file && elf_file_section(file, name, &(GElf_Shdr){0});
}

bool elf_file_read(const struct elf_file *file, uint64_t offset, void *bytes, size_t size);

/* A section's bytes as stored, with a NUL after them, for the caller to free. Null on failure. */
void *elf_file_contents(const struct elf_file *file, const GElf_Shdr *header);
