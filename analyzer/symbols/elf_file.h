/* One ELF file on disk. It is read and never mapped, so truncating it cannot raise SIGBUS. */
#pragma once

#include <gelf.h>
#include <stdbool.h>
#include <sys/stat.h>

struct elf_file {
    char *path;
    struct stat status;
    int descriptor;
    Elf *elf; /* Null while suspended. */
};

/* Null unless the path names a regular file that is 64-bit little-endian ELF. */
struct elf_file *elf_file_open(const char *path);
void elf_file_close(struct elf_file *file);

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

bool elf_file_read(const struct elf_file *file, uint64_t offset, void *bytes, size_t size);

/* A section's bytes as stored, with a NUL after them, for the caller to free. Null on failure. */
void *elf_file_contents(const struct elf_file *file, const GElf_Shdr *header);
