#include "types/rust_names.h"

#include <fnmatch.h>

#include "base/array.h"
#include "base/name_tree.h"

typedef ARRAY(char) text_buffer;

static void put_plain(text_buffer *text, const struct name_node *phrase)
{
    for (const struct name_node *part = phrase ? phrase->first : NULL; part; part = part->next) {
        array_append(text, " ", part->spaces > 0);
        if (part->kind != NAME_PATH) {
            array_append(text, part->source.start, part->source.length);
            continue;
        }
        for (const struct name_node *segment = part->first; segment; segment = segment->next) {
            /* Further on, a segment in brackets is <impl T>, which only the older mangling has. */
            if (segment == part->first && segment->self)
                put_plain(text, segment->self->first);
            else if (segment != part->first && !segment->self)
                array_append(text, "::", 2);
            array_append(text, segment->text.start, segment->text.length);
        }
    }
}

char *rust_plain_path(const char *name)
{
    struct name_tree tree = name_parse(name);
    text_buffer path = {0};
    put_plain(&path, tree.root);
    array_push(&path, '\0');
    name_tree_free(&tree);
    return path.items;
}

bool rust_path_matches(const char *path, const char *pattern)
{
    return fnmatch(pattern, path, FNM_EXTMATCH) == 0;
}

static const struct name_node *first_arguments(const struct name_node *phrase)
{
    const struct name_node *path = phrase ? phrase->first : NULL;
    if (!path || path->kind != NAME_PATH)
        return NULL;
    for (const struct name_node *segment = path->first; segment; segment = segment->next) {
        if (segment->self || segment->arguments)
            return segment->self ? first_arguments(segment->self->first) : segment->arguments;
    }
    return NULL;
}

char *rust_argument(const char *name, unsigned index)
{
    struct name_tree tree = name_parse(name);
    const struct name_node *list = first_arguments(tree.root);
    const struct name_node *argument = list ? list->first : NULL;
    for (; argument && index; index--)
        argument = argument->next;
    char *text = argument && argument->source.length
                     ? must_exist(strndup(argument->source.start, argument->source.length))
                     : NULL;
    name_tree_free(&tree);
    return text;
}
