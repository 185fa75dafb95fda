#include "model/namesakes.h"

#include "format/hash.h"
#include "model/code_role.h"

/* Each key begins with a function's name, which is interned. */
struct census {
    struct map counts;  /* how many functions have the name */
    struct map paths;   /* with the path of each */
    struct map ends;    /* with an end of a path: how many of those have it */
    struct map modules; /* with a module in which the name has a file */
};

static uint64_t key_of(const char *function, const char *text)
{
    return hash_text(hash_number((uintptr_t)function), text);
}

/* Whether a name is C++'s or Rust's, and one that several modules can have a copy of. */
static bool can_be_copied(const char *function)
{
    return (strstr(function, "::") || (*function != '<' && strchr(function, '<'))) &&
           !strstr(function, "(anonymous namespace)");
}

static bool is_header(const char *file)
{
    const char *dot = strrchr(basename(file), '.');
    return !dot || (dot[1] != 'c' && dot[1] != 'C');
}

/* What its source says of which function it is, or null if that says nothing. */
static const char *source_of(const struct source_frame *source, enum code_role role)
{
    const char *function = source->location.function, *file = source->location.file;
    if (!file || frame_is_script(source))
        return file;
    /* Rust's names have no parameters and are unique, though a macro's lines are in its own file.
     */
    if (can_be_copied(function) && (role == ROLE_RUNTIME || !strchr(function, '(')))
        return NULL;
    /* A library is built with its own copy of a header, and a program with the installed one. */
    return is_header(file) ? basename(file) : file;
}

/* The next longer end of a path: its last part at first, and null after the whole. */
static const char *longer_end(const char *path, const char *end)
{
    if (end == path)
        return NULL;
    const char *slash = memrchr(path, '/', end ? (size_t)(end - 1 - path) : strlen(path));
    return slash ? slash + 1 : path;
}

static void count(struct census *census, const char *function, const char *path)
{
    uint32_t *seen = map_slot(&census->paths, key_of(function, path));
    if (*seen)
        return;
    *seen = 1;
    ++*map_slot(&census->counts, (uintptr_t)function);
    for (const char *end = NULL; (end = longer_end(path, end));)
        ++*map_slot(&census->ends, key_of(function, end));
}

static const char *telling_end(const struct census *census, const char *function, const char *path)
{
    const char *end = longer_end(path, NULL);
    while (end != path && map_get(&census->ends, key_of(function, end)) > 1)
        end = longer_end(path, end);
    return end;
}

struct mention {
    uint32_t location;
    const char *function, *path, *module;
};

struct namesakes namesakes_find(const struct stacks *stacks)
{
    ARRAY(struct mention) mentions = {0};
    ARRAY_EACH (frame, &stacks->frames) {
        for (uint32_t i = 0; i < frame->location_count; i++) {
            struct source_frame source = frame_function(stacks, frame, i);
            if (source.location.function)
                array_push(&mentions, {frame->first_location + i, source.location.function,
                                       source_of(&source, frame_role(stacks, frame, i)),
                                       source.module->path ?: UNKNOWN_NAME});
        }
    }

    struct census census = {0};
    ARRAY_EACH (mention, &mentions) {
        if (!mention->path)
            continue;
        count(&census, mention->function, mention->path);
        *map_slot(&census.modules, key_of(mention->function, mention->module)) = 1;
    }
    ARRAY_EACH (mention, &mentions)
        if (!mention->path && !can_be_copied(mention->function) &&
            !map_get(&census.modules, key_of(mention->function, mention->module)))
            count(&census, mention->function, mention->module);

    struct namesakes namesakes = {0};
    array_extend(&namesakes.homes, stacks->locations.count);
    ARRAY_EACH (mention, &mentions)
        if (map_get(&census.counts, (uintptr_t)mention->function) > 1)
            *array_at(&namesakes.homes, mention->location) =
                telling_end(&census, mention->function, mention->path ?: mention->module);
    array_free(&mentions);
    map_free(&census.counts);
    map_free(&census.paths);
    map_free(&census.ends);
    map_free(&census.modules);
    return namesakes;
}

void namesakes_free(struct namesakes *namesakes)
{
    array_free(&namesakes->homes);
}
