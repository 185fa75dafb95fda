#include "symbols/source_path.h"

#include <stdbool.h>
#include <string.h>

#include "base/memory.h"

/* libdw has already joined the folder to the names of files directly in it. Joining it twice is a
 * risk only if the folder is relative, as in a distribution's reproducible builds. */
static bool is_joined(const char *folder, const char *name)
{
    size_t length = strlen(folder);
    return name[0] == '/' || !length || (strncmp(name, folder, length) == 0 && name[length] == '/');
}

char *source_path(const char *folder, const char *name)
{
    AUTO_FREE char *joined = !folder || is_joined(folder, name)
                                 ? format_string("%s", name)
                                 : format_string("%s/%s", folder, name);
    char *path = allocate(strlen(joined) + 1, 1);
    bool is_absolute = joined[0] == '/';
    if (is_absolute)
        path[0] = '/';
    char *start = path + is_absolute, *end = start, *position;
    size_t removable = 0;
    for (char *part = strtok_r(joined, "/", &position); part;
         part = strtok_r(NULL, "/", &position)) {
        bool is_parent = strcmp(part, "..") == 0;
        if (is_parent && removable) {
            removable--;
            char *slash = strrchr(start, '/');
            end = slash ? slash : start;
            *end = '\0';
        } else if (strcmp(part, ".") != 0 && !(is_parent && is_absolute)) {
            removable += !is_parent;
            if (end != start)
                *end++ = '/';
            end = stpcpy(end, part);
        }
    }
    return path;
}
