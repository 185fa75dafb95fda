#include "types/cxx_names.h"

#include <ctype.h>
#include <dwarf.h>
#include <stdio.h>

#include "base/name_tree.h"
#include "base/short_name.h"
#include "base/text.h"

/* Damaged DWARF may refer in circles. */
enum {
    REFERENCES_MAX = 32
};

#define AUTO_TREE CLEANUP(name_tree_free)

/* libc++'s is "__1", unless a vendor chose another, such as "__ndk1" or "__Cr". */
static bool is_inline_namespace(const struct name_node *segment)
{
    static const char *const known[] = {"__cxx11", "__cxx1998", "__ndk1", "__Cr", "_V2"};
    return name_is_among(segment, known, COUNT_OF(known)) ||
           (name_starts_with(segment, "__") && isdigit((unsigned char)segment->text.start[2]));
}

static struct cxx_stem stem_of(const struct name_node *path)
{
    struct cxx_stem stem = {0};
    size_t length = 0;
    for (const struct name_node *at = path ? path->first : NULL; at; at = at->next) {
        if (is_inline_namespace(at))
            continue;
        length += snprintf(stem.text + length, sizeof stem.text - length, "%s%.*s",
                           length ? "::" : "", (int)at->text.length, at->text.start);
        if (length >= sizeof stem.text)
            return (struct cxx_stem){0};
    }
    return stem;
}

/* The path that is all of a type's name, or null. */
static struct name_node *type_path(const struct name_tree *tree)
{
    struct name_node *first = tree->root->first;
    return first && first->kind == NAME_PATH && !first->next ? first : NULL;
}

struct cxx_stem cxx_type_stem(const char *name)
{
    if (!starts_with(name, "std::") && !starts_with(name, "__gnu_cxx::"))
        return (struct cxx_stem){0};
    AUTO_TREE struct name_tree tree = name_parse(name);
    return stem_of(type_path(&tree));
}

struct cxx_stem cxx_function_stem(const char *name)
{
    AUTO_TREE struct name_tree tree = name_parse(name ?: "");
    return stem_of(name_function(&tree));
}

bool cxx_stem_is(const struct cxx_stem *stem, const char *stems)
{
    for (size_t length; *stem->text && *stems; stems += length + (stems[length] == ' ')) {
        length = strcspn(stems, " ");
        bool is_open = stems[length - 1] == '*';
        if (strncmp(stem->text, stems, length - is_open) == 0 && (is_open || !stem->text[length]))
            return true;
    }
    return false;
}

bool cxx_type_is(const char *name, const char *stems)
{
    struct cxx_stem stem = cxx_type_stem(name);
    return cxx_stem_is(&stem, stems);
}

static bool follow(struct type_reader *reader, Dwarf_Die *die, unsigned attribute)
{
    return dwarf_copy_follow(type_reader_names(reader)->copy, die, attribute, die);
}

static bool follow_origin(struct type_reader *reader, Dwarf_Die *die)
{
    return follow(reader, die, DW_AT_abstract_origin) || follow(reader, die, DW_AT_specification);
}

static struct cxx_entity type_at(struct type_reader *reader, Dwarf_Die *die)
{
    return (struct cxx_entity){dwarf_names_type(type_reader_names(reader), die), *die};
}

struct cxx_entity cxx_type_of(struct type_reader *reader, Dwarf_Die *die)
{
    Dwarf_Die at = *die;
    for (int i = 0; at.addr && i < REFERENCES_MAX; i++) {
        if (!follow(reader, &at, DW_AT_type)) {
            if (follow_origin(reader, &at))
                continue;
            break;
        }
        follow(reader, &at, DW_AT_signature);
        int tag = dwarf_tag(&at);
        if (tag != DW_TAG_typedef && tag != DW_TAG_const_type && tag != DW_TAG_volatile_type)
            return type_at(reader, &at);
    }
    return (struct cxx_entity){0};
}

static struct cxx_entity named(struct type_reader *reader, const char *start, const char *end)
{
    AUTO_FREE char *name = must_exist(strndup(start, end - start));
    /* In a template's name gcc writes "long int" for what is "long" everywhere else. */
    AUTO_FREE char *usual = strpbrk(name, ":<({") ? NULL : short_type_name(name);
    return (struct cxx_entity){.name = type_reader_keep(reader, usual ?: name)};
}

static const char *end_of(const struct name_node *node)
{
    return node->source.start + node->source.length;
}

/* The path of a class or a function. */
static struct name_node *own_path(const struct name_tree *tree)
{
    return type_path(tree) ?: name_function(tree);
}

static bool is_const(const struct name_node *term)
{
    return term->kind == NAME_PATH && name_path_is(term, "const");
}

static struct cxx_entity argument_in_name(struct type_reader *reader, const char *name,
                                          unsigned index)
{
    AUTO_TREE struct name_tree tree = name_parse(name);
    const struct name_node *path = own_path(&tree);
    const struct name_node *list = path ? name_last(path)->arguments : NULL;
    const struct name_node *argument = list ? list->first : NULL;
    for (; argument && index; index--)
        argument = argument->next;
    if (!argument || !argument->first)
        return (struct cxx_entity){0};

    const struct name_node *first = argument->first, *last = name_last(argument);
    if (first->next == last && is_const(first))
        first = last;
    else if (first->next == last && is_const(last))
        last = first;
    return named(reader, first->source.start, end_of(last));
}

struct cxx_entity cxx_argument(struct type_reader *reader, struct cxx_entity entity, unsigned index)
{
    Dwarf_Die parameter;
    if (entity.die.addr && type_find_argument(reader, &entity.die, index, &parameter))
        return cxx_type_of(reader, &parameter);
    return entity.name ? argument_in_name(reader, entity.name, index) : entity;
}

static struct cxx_entity class_of(struct type_reader *reader, struct cxx_entity *function)
{
    Dwarf_Die at = function->die, parent;
    for (int i = 0; at.addr && i < REFERENCES_MAX && follow_origin(reader, &at);)
        i++;
    if (at.addr && dwarf_names_parent(type_reader_names(reader), &at, &parent) &&
        dwarf_tag(&parent) != DW_TAG_namespace) {
        follow(reader, &parent, DW_AT_signature);
        return type_at(reader, &parent);
    }

    AUTO_TREE struct name_tree tree = name_parse(function->name);
    const struct name_node *path = name_function(&tree), *scope = path ? path->first : NULL;
    if (!scope || !scope->next)
        return (struct cxx_entity){0};
    while (scope->next->next)
        scope = scope->next;
    return named(reader, path->source.start, end_of(scope));
}

static struct cxx_entity target_of(struct type_reader *reader, struct cxx_entity pointer)
{
    return pointer.die.addr && dwarf_tag(&pointer.die) == DW_TAG_pointer_type
               ? cxx_type_of(reader, &pointer.die)
               : (struct cxx_entity){0};
}

struct cxx_entity cxx_follow(struct type_reader *reader, struct cxx_entity from, const char *steps)
{
    for (; *steps && from.name; steps++) {
        if (*steps == 'c')
            from = class_of(reader, &from);
        else if (*steps == 'r')
            from = target_of(reader, cxx_type_of(reader, &from.die));
        else if (*steps == '*')
            from = target_of(reader, from);
        else
            from = cxx_argument(reader, from, *steps - '0');
    }
    return from;
}

struct type *cxx_read(struct type_reader *reader, struct cxx_entity entity)
{
    /* The characters of precompiled strings. Their sizes are the same on every Linux. */
    static const struct {
        const char *name;
        uint64_t size;
    } characters[] = {
        {"char", 1}, {"char8_t", 1}, {"char16_t", 2}, {"char32_t", 4}, {"wchar_t", 4},
    };
    if (entity.die.addr)
        return type_read(reader, &entity.die);
    if (!entity.name || strcmp(entity.name, "void") == 0)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(characters); i++)
        if (strcmp(entity.name, characters[i].name) == 0)
            return type_make_scalar(reader, entity.name, characters[i].size);
    return type_read_named(reader, entity.name);
}

/* A closure's class has no name. gcc gives it operator(), a constructor or a destructor. clang may
 * give it only what is captured, but makes it a class, where a program would write struct. */
static bool is_closure_class(struct cxx_entity *entity)
{
    if (dwarf_own_name(&entity->die) || dwarf_hasattr(&entity->die, DW_AT_export_symbols))
        return false;
    /* One that a typedef names does not end in a brace. */
    if (dwarf_tag(&entity->die) == DW_TAG_class_type)
        return strcmp(strrchr(entity->name, '}') ?: "", "}") == 0;
    if (dwarf_tag(&entity->die) != DW_TAG_structure_type)
        return false;
    DWARF_CHILDREN_EACH (child, &entity->die) {
        const char *name = dwarf_own_name(&child) ?: "";
        if (starts_with(name, "operator()") || strstr(name, "<lambda"))
            return true;
    }
    return false;
}

const char *cxx_closure_name(struct type_reader *reader, struct cxx_entity entity)
{
    bool is_known = entity.die.addr && is_closure_class(&entity);
    if (!is_known && !(entity.name && (strstr(entity.name, "lambda") || strchr(entity.name, '$'))))
        return NULL;
    AUTO_TREE struct name_tree tree = name_parse(entity.name);
    /* The function around it may be spelled with its return type. */
    const struct name_node *path = name_last(tree.root), *scope = NULL;
    if (!path || path->kind != NAME_PATH || !(is_known || name_is_closure(name_last(path))))
        return NULL;
    for (const struct name_node *at = path->first;
         at->next && !name_is_closure(at) && !name_starts_with(at, "{"); at = at->next)
        scope = at;
    if (!scope)
        return "closure";
    AUTO_FREE char *function =
        bare_function_name(named(reader, path->source.start, end_of(scope)).name);
    AUTO_FREE char *name = format_string("closure in %s", function);
    return type_reader_keep(reader, name);
}
