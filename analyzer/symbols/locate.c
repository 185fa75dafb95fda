#include "symbols/locate.h"

#include <elfutils/libdwelf.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

/* What a debug file must have: the build-id if there is one, and otherwise the checksum. */
struct proof {
    const uint8_t *build_id;
    size_t build_id_size;
    uint32_t crc;
};

/* Frees the path. */
static struct elf_file *open_proven(char *path, const struct proof *proof)
{
    struct elf_file *file = elf_file_open(path);
    free(path);
    if (!file)
        return NULL;
    if (proof->build_id_size ? elf_file_has_build_id(file, proof->build_id, proof->build_id_size)
                             : elf_file_has_crc(file, proof->crc))
        return file;
    elf_file_close(file);
    return NULL;
}

static struct elf_file *by_build_id(const struct proof *proof, const char *debug_root)
{
    if (proof->build_id_size < 2)
        return NULL;
    AUTO_FREE char *hex = allocate(proof->build_id_size + 1, 2);
    for (size_t i = 0; i < proof->build_id_size; i++)
        snprintf(hex + 2 * i, 3, "%02x", proof->build_id[i]);
    return open_proven(format_string("%s/.build-id/%.2s/%s.debug", debug_root, hex, hex + 2),
                       proof);
}

/* Links inside a file are relative to where it really is, not to a symbolic link to it. */
static char *real_folder(const struct elf_file *file)
{
    char *path = realpath(file->path, NULL);
    if (path)
        *strrchr(path, '/') = '\0';
    return path;
}

static bool has_dwarf(const struct elf_file *file)
{
    GElf_Shdr header;
    return elf_file_section(file, ".debug_info", &header);
}

static struct elf_file *by_debuglink(const struct elf_file *binary, struct proof *proof,
                                     const char *debug_root)
{
    const char *name = dwelf_elf_gnu_debuglink(binary->elf, &proof->crc);
    AUTO_FREE char *folder = name ? real_folder(binary) : NULL;
    if (!folder)
        return NULL;
    const struct {
        const char *before, *after;
    } places[] = {{"", ""}, {"", "/.debug"}, {debug_root, ""}};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        struct elf_file *file = open_proven(
            format_string("%s%s%s/%s", places[i].before, folder, places[i].after, name), proof);
        /* A link may bear the binary's own name, and the binary has the right build-id too. */
        GElf_Shdr header;
        if (file && (has_dwarf(file) || !elf_file_section(file, ".text", &header)))
            return file;
        elf_file_close(file);
    }
    return NULL;
}

static bool is_the_module(const struct elf_file *file, const struct module_identity *module)
{
    if (module->build_id_size)
        return elf_file_has_build_id(file, module->build_id, module->build_id_size);
    const struct timespec *time = &file->status.st_mtim;
    return (uint64_t)file->status.st_size == module->file_size &&
           (uint64_t)time->tv_sec * 1000000000 + (uint64_t)time->tv_nsec == module->file_mtime_ns;
}

struct module_files locate_module(const struct module_identity *module, const char *debug_root)
{
    struct elf_file *at_path = module->path ? elf_file_open(module->path) : NULL;
    struct module_files files = {0};
    if (at_path && is_the_module(at_path, module))
        files.binary = at_path;
    if (files.binary && has_dwarf(files.binary))
        return files;

    struct proof proof = {module->build_id, module->build_id_size, 0};
    files.debug = by_build_id(&proof, debug_root);
    /* A rebuilt binary may still point to the right place, but its checksum proves nothing. */
    if (!files.debug && at_path && (files.binary || module->build_id_size))
        files.debug = by_debuglink(at_path, &proof, debug_root);
    if (!files.binary)
        elf_file_close(at_path);
    return files;
}

struct elf_file *locate_shared_dwarf(const struct elf_file *debug, const char *debug_root)
{
    GElf_Shdr header;
    if (!elf_file_section(debug, ".gnu_debugaltlink", &header))
        return NULL;
    AUTO_FREE char *name = elf_file_contents(debug, &header);
    size_t name_size = name ? strlen(name) + 1 : SIZE_MAX;
    if (name_size >= header.sh_size)
        return NULL;
    struct proof proof = {(uint8_t *)name + name_size, header.sh_size - name_size, 0};
    struct elf_file *file = by_build_id(&proof, debug_root);
    if (file)
        return file;
    if (name[0] == '/')
        return open_proven(format_string("%s", name), &proof);
    AUTO_FREE char *folder = real_folder(debug);
    return folder ? open_proven(format_string("%s/%s", folder, name), &proof) : NULL;
}
