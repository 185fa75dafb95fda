/* The files in folders that a user names, by build-id and by name. A folder may be a .build-id
 * tree, an unpacked package, or any other with binaries and debug files at any depth. What is found
 * is only a candidate: the caller proves that it is the right file. */
#pragma once

#include <stdint.h>

#include "base/array.h"
#include "base/error.h"
#include "base/map.h"

/* A zeroed one is empty. */
struct debug_folders {
    word_list trees; /* the folders called .build-id, which are not walked */
    ARRAY(struct listed_file {
        char *path;
        uint32_t earlier; /* with the same key: its index plus one */
    }) files;
    struct map last_by_key;
};

/* The path may also be one file's. */
int debug_folders_add(struct debug_folders *folders, const char *path, struct error *error);
void debug_folders_free(struct debug_folders *folders);

/* Each adds paths to `found`. The second goes by the last part of `name`. */
void debug_folders_by_build_id(const struct debug_folders *folders, const uint8_t *build_id,
                               size_t size, word_list *found);
void debug_folders_by_name(const struct debug_folders *folders, const char *name, word_list *found);

/* Where a .build-id tree has a debug file or, with an empty suffix, a binary. The caller frees it.
 */
char *build_id_path_in(const char *tree, const uint8_t *build_id, size_t size, const char *suffix);
