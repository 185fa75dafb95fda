#include "symbols/locate.h"

#include <elfutils/libdwelf.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "symbols/cursor.h"

/* What identifies the right debug file: the build-id if there is one, or else the checksum. */
struct proof {
    const uint8_t *build_id;
    size_t build_id_size;
    uint32_t crc;
    bool in_debug_sup; /* The id is DWARF 5's checksum, and the file has no build-id note. */
};

/* A reference to the file that has the shared DWARF. The other fields point into `bytes`. */
struct link {
    char *bytes;
    const char *name;
    struct proof proof;
};

static bool read_altlink(const struct elf_file *file, struct link *link)
{
    GElf_Shdr header;
    if (!elf_file_section(file, ".gnu_debugaltlink", &header))
        return false;
    link->name = link->bytes = elf_file_contents(file, &header);
    size_t name_size = link->name ? strlen(link->name) + 1 : SIZE_MAX;
    if (name_size >= header.sh_size)
        return false;
    link->proof = (struct proof){(uint8_t *)link->bytes + name_size,
                                 .build_id_size = header.sh_size - name_size};
    return true;
}

/* Both files have this section, with one checksum: DWARF 5, section 7.3.6. The checksum may be
 * left out, but then nothing would tell the right file from another. */
static bool read_debug_sup(const struct elf_file *file, bool is_supplementary, struct link *link)
{
    GElf_Shdr header;
    if (!elf_file_section(file, ".debug_sup", &header))
        return false;
    link->bytes = elf_file_contents(file, &header);
    if (!link->bytes)
        return false;
    struct cursor rest = {(uint8_t *)link->bytes, (uint8_t *)link->bytes + header.sh_size};
    if (cursor_fixed(&rest, 2) != 5 || cursor_fixed(&rest, 1) != is_supplementary)
        return false;
    link->name = (const char *)rest.at;
    cursor_take(&rest, strlen(link->name) + 1);
    uint64_t size = cursor_leb128(&rest, false);
    link->proof = (struct proof){rest.at, size, .in_debug_sup = true};
    return size && size <= cursor_left(&rest);
}

static void link_free(struct link *link)
{
    free(link->bytes);
}

static bool is_proven(const struct elf_file *file, const struct proof *proof)
{
    if (!proof->build_id_size)
        return elf_file_has_crc(file, proof->crc);
    if (!proof->in_debug_sup)
        return elf_file_has_build_id(file, proof->build_id, proof->build_id_size);
    CLEANUP(link_free) struct link own = {0};
    return read_debug_sup(file, true, &own) && own.proof.build_id_size == proof->build_id_size &&
           memcmp(own.proof.build_id, proof->build_id, proof->build_id_size) == 0;
}

/* Frees the path. */
static struct elf_file *open_proven(char *path, const struct proof *proof)
{
    struct elf_file *file = elf_file_open(path);
    free(path);
    if (file && is_proven(file, proof))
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

/* A debug link is relative to the file's real folder, not to that of a symbolic link to it. */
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
        /* A link may have the binary's own name, and so find the binary, whose build-id matches. */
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

    struct proof proof = {module->build_id, .build_id_size = module->build_id_size};
    files.debug = by_build_id(&proof, debug_root);
    /* A rebuilt binary's link may still be right, but only the build-id can prove that. */
    if (!files.debug && at_path && (files.binary || module->build_id_size))
        files.debug = by_debuglink(at_path, &proof, debug_root);
    if (!files.binary)
        elf_file_close(at_path);
    return files;
}

static struct elf_file *by_link(const struct elf_file *debug, const struct link *link,
                                const char *debug_root)
{
    struct elf_file *file = by_build_id(&link->proof, debug_root);
    if (file)
        return file;
    if (link->name[0] == '/')
        return open_proven(format_string("%s", link->name), &link->proof);
    AUTO_FREE char *folder = real_folder(debug);
    return folder ? open_proven(format_string("%s/%s", folder, link->name), &link->proof) : NULL;
}

struct elf_file *locate_shared_dwarf(const struct elf_file *debug, const char *debug_root)
{
    CLEANUP(link_free) struct link gnu = {0};
    if (read_altlink(debug, &gnu))
        return by_link(debug, &gnu, debug_root);
    CLEANUP(link_free) struct link standard = {0};
    return read_debug_sup(debug, false, &standard) ? by_link(debug, &standard, debug_root) : NULL;
}
