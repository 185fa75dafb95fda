#include "symbols/locate.h"

#include <elfutils/libdwelf.h>

#include "symbols/cursor.h"
#include "symbols/debug_folders.h"
#include "symbols/debug_servers.h"
#include "symbols/mini_debug_info.h"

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

void candidates_free(candidate_list *candidates)
{
    ARRAY_EACH (candidate, candidates)
        free(candidate->path);
    array_free(candidates);
}

/* Adds a path under the process's root, and then under ours. It takes the path over. */
static void add_in_both_roots(candidate_list *candidates, const struct file_search *search,
                              char *path)
{
    if (search->root)
        array_push(candidates, {search->root, format_string("%s", path)});
    array_push(candidates, {NULL, path});
}

static void add_ours(candidate_list *candidates, word_list *paths)
{
    ARRAY_EACH (path, paths)
        array_push(candidates, {NULL, *path});
    array_free(paths);
}

static void add_by_build_id(candidate_list *candidates, const struct file_search *search,
                            const struct proof *proof)
{
    if (proof->build_id_size < 2)
        return;
    AUTO_FREE char *tree = format_string("%s/.build-id", search->debug_root);
    add_in_both_roots(candidates, search,
                      build_id_path_in(tree, proof->build_id, proof->build_id_size, ".debug"));
    word_list paths = {0};
    if (search->folders)
        debug_folders_by_build_id(search->folders, proof->build_id, proof->build_id_size, &paths);
    add_ours(candidates, &paths);
}

static void add_by_name(candidate_list *candidates, const struct file_search *search,
                        const char *name)
{
    word_list paths = {0};
    if (search->folders)
        debug_folders_by_name(search->folders, name, &paths);
    add_ours(candidates, &paths);
}

/* A link is relative to the file's real folder, not to that of a symbolic link to it. */
static void add_beside(candidate_list *candidates, const struct elf_file *file, const char *name)
{
    AUTO_FREE char *folder = elf_file_real_folder(file);
    if (folder)
        array_push(candidates, {file->root, format_string("%s/%s", folder, name)});
}

static void add_by_debuglink(candidate_list *candidates, const struct file_search *search,
                             const struct elf_file *binary, struct proof *proof)
{
    const char *name = dwelf_elf_gnu_debuglink(binary->elf, &proof->crc);
    AUTO_FREE char *folder = name ? elf_file_real_folder(binary) : NULL;
    if (!folder)
        return;
    array_push(candidates, {binary->root, format_string("%s/%s", folder, name)});
    array_push(candidates, {binary->root, format_string("%s/.debug/%s", folder, name)});
    add_in_both_roots(candidates, search,
                      format_string("%s%s/%s", search->debug_root, folder, name));
    add_by_name(candidates, search, name);
}

/* Null unless the file is proven. */
static struct elf_file *open_proven(const struct root_folder *root, const char *path,
                                    const struct proof *proof)
{
    struct elf_file *file = path ? elf_file_open(root, path) : NULL;
    if (file && is_proven(file, proof))
        return file;
    elf_file_close(file);
    return NULL;
}

static struct elf_file *fetch(const struct file_search *search, enum served_file kind,
                              const struct proof *proof)
{
    if (!search->servers || !proof->build_id_size)
        return NULL;
    AUTO_FREE char *path =
        debug_servers_fetch(search->servers, kind, proof->build_id, proof->build_id_size);
    return open_proven(NULL, path, proof);
}

static bool has_dwarf(const struct module_files *files)
{
    return elf_file_has_section(files->binary, ".debug_info") ||
           elf_file_has_section(files->debug, ".debug_info");
}

static bool lacks_nothing(const struct module_files *files)
{
    return files->binary && has_dwarf(files);
}

/* A higher number is for a file that names more. */
static unsigned worth_of(const struct elf_file *file)
{
    static const char *const sections[] = {".debug_info", ".symtab", MINI_DEBUG_INFO_SECTION};
    unsigned worth = file != NULL;
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        worth = 2 * worth + elf_file_has_section(file, sections[i]);
    return worth;
}

/* Keeps the better of two files, and closes the other. */
static void keep_better(struct elf_file **kept, struct elf_file *file)
{
    bool is_better = worth_of(file) > worth_of(*kept);
    elf_file_close(is_better ? *kept : file);
    *kept = is_better ? file : *kept;
}

/* Takes a proven file, or null. */
static void offer(struct module_files *files, struct elf_file *file)
{
    /* The most thorough stripping leaves no section headers. */
    bool has_code = elf_file_has_section(file, ".text") || (file && !elf_nextscn(file->elf, NULL));
    keep_better(has_code ? &files->binary : &files->debug, file);
}

static bool is_the_module(const struct elf_file *file, const struct module_identity *module)
{
    if (module->build_id_size)
        return elf_file_has_build_id(file, module->build_id, module->build_id_size);
    const struct timespec *time = &file->status.st_mtim;
    return (uint64_t)file->status.st_size == module->file_size &&
           (uint64_t)time->tv_sec * 1000000000 + (uint64_t)time->tv_nsec == module->file_mtime_ns;
}

/* Finds the binary by its path or its name, and adds where its debug link leads to `linked`. */
static struct elf_file *find_binary(const struct module_identity *module,
                                    const struct file_search *search, struct proof *proof,
                                    candidate_list *linked)
{
    CLEANUP(candidates_free) candidate_list candidates = {0};
    add_in_both_roots(&candidates, search, format_string("%s", module->path ?: ""));
    if (!module->build_id_size)
        add_by_name(&candidates, search, module->path ?: "");
    ARRAY_EACH (candidate, &candidates) {
        struct elf_file *file = elf_file_open(candidate->root, candidate->path);
        bool is_right = file && is_the_module(file, module);
        /* A rebuilt binary's link may still be right, but only the build-id can prove that. */
        if (is_right || (file && module->build_id_size))
            add_by_debuglink(linked, search, file, proof);
        if (is_right)
            return file;
        elf_file_close(file);
    }
    return NULL;
}

struct module_files locate_module(const struct module_identity *module,
                                  const struct file_search *search)
{
    struct proof proof = {module->build_id, .build_id_size = module->build_id_size};
    CLEANUP(candidates_free) candidate_list candidates = {0};
    add_by_build_id(&candidates, search, &proof);
    struct module_files files = {0};
    offer(&files, find_binary(module, search, &proof, &candidates));
    for (size_t i = 0; i < candidates.count && !lacks_nothing(&files); i++)
        offer(&files, open_proven(candidates.items[i].root, candidates.items[i].path, &proof));
    if (!has_dwarf(&files))
        offer(&files, fetch(search, SERVED_DEBUG_FILE, &proof));
    if (!files.binary)
        offer(&files, fetch(search, SERVED_BINARY, &proof));
    return files;
}

static struct elf_file *by_link(const struct elf_file *debug, const struct link *link,
                                const struct file_search *search)
{
    CLEANUP(candidates_free) candidate_list candidates = {0};
    add_by_build_id(&candidates, search, &link->proof);
    if (link->name[0] == '/')
        add_in_both_roots(&candidates, search, format_string("%s", link->name));
    else
        add_beside(&candidates, debug, link->name);
    add_by_name(&candidates, search, link->name);
    ARRAY_EACH (candidate, &candidates) {
        struct elf_file *file = open_proven(candidate->root, candidate->path, &link->proof);
        if (file)
            return file;
    }
    return fetch(search, SERVED_DEBUG_FILE, &link->proof);
}

bool locate_shared_dwarf(const struct elf_file *debug, const struct file_search *search,
                         struct elf_file **shared)
{
    CLEANUP(link_free) struct link gnu = {0};
    CLEANUP(link_free) struct link standard = {0};
    const struct link *link = read_altlink(debug, &gnu)                 ? &gnu
                              : read_debug_sup(debug, false, &standard) ? &standard
                                                                        : NULL;
    *shared = link ? by_link(debug, link, search) : NULL;
    return link;
}

void locate_split_dwarf(const char *path, const struct elf_file *referrer,
                        const struct file_search *search, candidate_list *candidates)
{
    add_in_both_roots(candidates, search, format_string("%s", path));
    add_beside(candidates, referrer, basename(path));
    add_by_name(candidates, search, path);
}
