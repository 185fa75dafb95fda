#include "base/short_name.h"

#include <stdint.h>

#include "base/array.h"
#include "base/name_simplify.h"
#include "base/text.h"

/* How much of each name to write. */
struct detail {
    size_t nesting; /* how many levels of template arguments; those below are <…> */
    enum {
        LISTS_WHOLE,
        LISTS_NO_PARAMETERS, /* (…) */
        LISTS_GONE           /* no brackets are left of arguments or parameters */
    } lists;
    size_t scopes;   /* how many before a name; the outer ones are …:: */
    bool no_traits;  /* <T as Trait>::f is T::f */
    bool simplified; /* a lambda is written without its parameters */
};

static const struct detail whole = {.nesting = SIZE_MAX, .scopes = SIZE_MAX};

/* Deeper arguments and further scopes than these are not worth a try of their own. */
enum {
    NESTING_TRIED = 4,
    SCOPES_TRIED = 4
};

struct writer {
    struct detail detail;
    ARRAY(char) text;
};

static void put(struct writer *writer, const char *text)
{
    array_append(&writer->text, text, strlen(text));
}

static void put_slice(struct writer *writer, struct name_slice slice)
{
    array_append(&writer->text, slice.start, slice.length);
}

static void put_spaces(struct writer *writer, size_t count)
{
    while (count--)
        put(writer, " ");
}

static void put_node(struct writer *writer, const struct name_node *node, size_t nesting);

static void put_list(struct writer *writer, const struct name_node *list, size_t nesting,
                     bool elided)
{
    put_spaces(writer, list->spaces);
    put_slice(writer, list->text);
    if (elided && list->first) {
        put(writer, "…");
    } else {
        for (const struct name_node *item = list->first; item; item = item->next) {
            put_node(writer, item, nesting);
            put(writer, item->next ? "," : "");
        }
        put_spaces(writer, list->closing_spaces);
    }
    put_slice(writer, (struct name_slice){list->source.start + list->source.length - 1, 1});
}

/* The T of <T as Trait>, if it is a plain path. */
static const struct name_node *implementing_type(const struct name_node *self)
{
    const struct name_node *type = self->first ? self->first->first : NULL;
    return type && type->kind == NAME_PATH && name_path_is(type->next, "as") ? type : NULL;
}

/* "{lambda(int)#2}" is "{lambda#2}". */
static void put_lambda(struct writer *writer, struct name_slice name)
{
    const char *number = memrchr(name.start, ')', name.length);
    if (!number) {
        put_slice(writer, name);
        return;
    }
    put(writer, "{lambda");
    put_slice(writer, (struct name_slice){number + 1, name.start + name.length - number - 1});
}

/* The type in a conversion, as in "operator std::string", is a name too. */
static void put_conversion(struct writer *writer, struct name_slice name)
{
    size_t keyword = strlen("operator ");
    AUTO_FREE char *type = must_exist(strndup(name.start + keyword, name.length - keyword));
    AUTO_FREE char *shorter = strstr(type, "operator") ? NULL : short_type_name(type);
    put(writer, "operator ");
    put(writer, shorter ?: type);
}

static void put_segment(struct writer *writer, const struct name_node *segment, size_t nesting)
{
    const struct detail *detail = &writer->detail;
    if (segment->self && detail->no_traits && implementing_type(segment->self))
        put_node(writer, implementing_type(segment->self), nesting);
    else if (segment->self)
        put_list(writer, segment->self, nesting, false);
    else if (detail->simplified && name_starts_with(segment, "{lambda"))
        put_lambda(writer, segment->text);
    else if (detail->simplified && name_starts_with(segment, "operator "))
        put_conversion(writer, segment->text);
    else
        put_slice(writer, segment->text);
    if (detail->lists == LISTS_GONE)
        return;
    put_slice(writer, segment->abi_tags);
    if (segment->arguments)
        put_list(writer, segment->arguments, nesting + 1, nesting >= detail->nesting);
    if (segment->parameters)
        put_list(writer, segment->parameters, nesting, detail->lists == LISTS_NO_PARAMETERS);
    put_slice(writer, segment->qualifiers);
}

/* How many segments come before a path's own name. A closure's includes the function that it is in.
 */
static size_t count_scopes(const struct name_node *path)
{
    size_t scopes = 0, index = 0;
    bool after_closure = false;
    for (const struct name_node *segment = path->first; segment; segment = segment->next, index++) {
        bool is_call = after_closure && name_is(segment, "operator()");
        after_closure = name_is_closure(segment);
        if (!is_call && !after_closure && !name_starts_with(segment, "{"))
            scopes = index;
    }
    return scopes;
}

static void put_path(struct writer *writer, const struct name_node *path, size_t nesting)
{
    const struct name_node *segment = path->first;
    size_t scopes = count_scopes(path);
    if (scopes > writer->detail.scopes) {
        for (; scopes > writer->detail.scopes; scopes--)
            segment = segment->next;
        put(writer, "…::");
    }
    for (; segment; segment = segment->next) {
        put_segment(writer, segment, nesting);
        put(writer, segment->next ? "::" : "");
    }
}

static void put_node(struct writer *writer, const struct name_node *node, size_t nesting)
{
    if (node->kind == NAME_LIST) {
        put_list(writer, node, nesting, false);
        return;
    }
    put_spaces(writer, node->spaces);
    if (node->kind == NAME_PATH) {
        put_path(writer, node, nesting);
    } else if (node->kind == NAME_PHRASE) {
        for (const struct name_node *term = node->first; term; term = term->next)
            put_node(writer, term, nesting);
        put_spaces(writer, node->closing_spaces);
    } else {
        put_slice(writer, node->text);
    }
}

static char *written(const struct name_node *node, struct detail detail)
{
    struct writer writer = {.detail = detail};
    put_node(&writer, node, 0);
    array_push(&writer.text, '\0');
    return writer.text.items;
}

static char *simplified(const char *name, bool is_function, struct detail detail)
{
    CLEANUP(name_tree_free) struct name_tree tree = name_parse(name);
    struct name_node *node = is_function ? name_function(&tree) : NULL;
    /* In a text that is no function's name, brackets may be anything, so they stay. */
    if (!node) {
        node = tree.root;
        detail = whole;
    }
    name_simplify(node);
    node->spaces = 0;
    detail.simplified = true;
    return written(node, detail);
}

char *short_function_name(const char *name)
{
    return simplified(name, true, whole);
}

char *bare_function_name(const char *name)
{
    return simplified(name, true, (struct detail){.lists = LISTS_GONE, .scopes = SIZE_MAX});
}

char *short_type_name(const char *name)
{
    return simplified(name, false, whole);
}

/* False if there is nothing left to take away. */
static bool reduce(struct detail *detail)
{
    if (detail->nesting)
        detail->nesting = MIN(detail->nesting - 1, NESTING_TRIED);
    else if (detail->lists != LISTS_GONE)
        detail->lists++;
    else if (!detail->no_traits)
        detail->no_traits = true;
    else if (detail->scopes)
        detail->scopes = MIN(detail->scopes - 1, SCOPES_TRIED);
    else
        return false;
    return true;
}

char *fit_names(const char *text, size_t columns)
{
    char *best = format_string("%s", text);
    size_t width = text_width(text);
    if (width <= columns)
        return best;
    CLEANUP(name_tree_free) struct name_tree tree = name_parse(text);
    for (struct detail detail = whole; width > columns && reduce(&detail);) {
        char *next = written(tree.root, detail);
        size_t next_width = strcmp(next, best) == 0 ? width : text_width(next);
        free(next_width < width ? best : next);
        best = next_width < width ? next : best;
        width = MIN(width, next_width);
    }
    return best;
}
