#include "symbols/debug_folders.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fts.h>

#include "base/text.h"
#include "format/hash.h"
#include "symbols/elf_file.h"

enum key_kind {
    KEY_BUILD_ID = 1,
    KEY_NAME
};

static uint64_t key_of_name(const char *path)
{
    return hash_text(KEY_NAME, basename(path));
}

static void list(struct debug_folders *folders, uint64_t key, const char *path)
{
    uint32_t *last = map_slot(&folders->last_by_key, key);
    array_push(&folders->files, {format_string("%s", path), *last});
    *last = folders->files.count;
}

static void add_file(struct debug_folders *folders, const char *path)
{
    struct elf_file *file = elf_file_open(NULL, path);
    if (!file)
        return;
    const void *build_id;
    ssize_t size = dwelf_elf_gnu_build_id(file->elf, &build_id);
    if (size > 0)
        list(folders, hash_bytes(KEY_BUILD_ID, build_id, size), path);
    list(folders, key_of_name(path), path);
    elf_file_close(file);
}

/* A symbolic link is followed to a file, but not to a folder, which may be anywhere. */
int debug_folders_add(struct debug_folders *folders, const char *path, struct error *error)
{
    char *roots[] = {(char *)path, NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    int problem = walk ? 0 : errno;
    for (FTSENT *entry; walk && (entry = fts_read(walk));) {
        int info = entry->fts_info;
        if (entry->fts_level == FTS_ROOTLEVEL && (info == FTS_NS || info == FTS_DNR))
            problem = entry->fts_errno;
        if ((info == FTS_D || info == FTS_SL) && strcmp(entry->fts_name, ".build-id") == 0) {
            array_push(&folders->trees, format_string("%s", entry->fts_path));
            fts_set(walk, entry, FTS_SKIP);
        } else if (info == FTS_F || info == FTS_SL) {
            add_file(folders, entry->fts_path);
        }
    }
    if (walk)
        fts_close(walk);
    return problem ? fail(error, "cannot read %s: %s", path, strerror(problem)) : 0;
}

void debug_folders_free(struct debug_folders *folders)
{
    word_list_free(&folders->trees);
    ARRAY_EACH (file, &folders->files)
        free(file->path);
    array_free(&folders->files);
    map_free(&folders->last_by_key);
}

static void add_listed(const struct debug_folders *folders, uint64_t key, word_list *found)
{
    for (uint32_t n = map_get(&folders->last_by_key, key); n;
         n = folders->files.items[n - 1].earlier)
        array_push(found, format_string("%s", folders->files.items[n - 1].path));
}

void debug_folders_by_build_id(const struct debug_folders *folders, const uint8_t *build_id,
                               size_t size, word_list *found)
{
    ARRAY_EACH (tree, &folders->trees) {
        array_push(found, build_id_path_in(*tree, build_id, size, ".debug"));
        array_push(found, build_id_path_in(*tree, build_id, size, ""));
    }
    add_listed(folders, hash_bytes(KEY_BUILD_ID, build_id, size), found);
}

void debug_folders_by_name(const struct debug_folders *folders, const char *name, word_list *found)
{
    add_listed(folders, key_of_name(name), found);
}

char *build_id_path_in(const char *tree, const uint8_t *build_id, size_t size, const char *suffix)
{
    AUTO_FREE char *hex = text_in_hex(build_id, size);
    return format_string("%s/%.2s/%s%s", tree, hex, size ? hex + 2 : "", suffix);
}
