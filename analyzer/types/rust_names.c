#include "types/rust_names.h"

#include <fnmatch.h>

#include "base/array.h"
#include "base/text.h"

/* The ">" of "fn() -> T" closes nothing. `at` must not be the start of its text. */
static bool closes(const char *at)
{
    return *at == ')' || *at == ']' || (*at == '>' && at[-1] != '-');
}

/* The comma or bracket that ends the argument after `before`, or else the end of the text. */
static const char *argument_end(const char *before)
{
    const char *at = before + 1;
    for (size_t depth = 0; *at && (depth || (*at != ',' && !closes(at))); at++)
        depth += (strchr("<([", *at) != NULL) - closes(at);
    return at;
}

char *rust_plain_path(const char *name)
{
    ARRAY(char) path = {0};
    for (const char *at = name + (*name == '<'); *at; at += *at != '\0') {
        if (starts_with(at, "::<") || *at == '<') {
            for (at = strchr(at, '<'); *(at = argument_end(at)) == ',';)
                continue;
        } else if (*at != '>') {
            array_push(&path, *at);
        }
    }
    array_push(&path, '\0');
    return path.items;
}

bool rust_path_matches(const char *path, const char *pattern)
{
    return fnmatch(pattern, path, FNM_EXTMATCH) == 0;
}

char *rust_argument(const char *name, unsigned index)
{
    for (const char *before = strchr(name, '<'); before; index--) {
        const char *start = before + 1 + (before[1] == ' '), *end = argument_end(before);
        if (!index)
            return *end && end > start ? must_exist(strndup(start, end - start)) : NULL;
        before = *end == ',' ? end : NULL;
    }
    return NULL;
}
