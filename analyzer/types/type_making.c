#include "types/type_making.h"

#include <inttypes.h>

#include "base/text.h"

enum {
    /* Keys are short, since they are most of what a trace stores of types. */
    KEY_BITS = 49
};

const char *type_reader_keep(struct type_reader *reader, const char *text)
{
    return text ? names_keep(&reader->names, text) : NULL;
}

struct type *type_intern(struct type_reader *reader, struct type model, bool *is_new)
{
    uint64_t fields[] = {model.key, model.kind, model.flags, model.size,
                         model.target ? model.target->key : 0};
    model.key = hash_text(hash_bytes(0, fields, sizeof fields), model.name) >> (64 - KEY_BITS) | 1;
    struct type *type = type_table_slot(&reader->table, model.key);
    if (is_new)
        *is_new = !type->name;
    if (!type->name) {
        model.name = type_reader_keep(reader, model.name ?: "?");
        *type = model;
    }
    return type;
}

struct type *type_make_scalar(struct type_reader *reader, const char *name, uint64_t size)
{
    return type_intern(reader, (struct type){.kind = TYPE_SCALAR, .name = name, .size = size},
                       NULL);
}

struct type *type_intern_pointer(struct type_reader *reader, struct type *target, unsigned flags,
                                 const char *name, bool *is_new)
{
    return type_intern(
        reader, (struct type){.kind = TYPE_POINTER, flags, name, POINTER_BYTES, .target = target},
        is_new);
}

struct type *type_make_pointer(struct type_reader *reader, struct type *target, unsigned flags)
{
    AUTO_FREE char *name = format_string("%s*", target ? target->name : "void");
    return type_intern_pointer(reader, target, flags, name, NULL);
}

struct type *type_make_named_pointer(struct type_reader *reader, const char *name,
                                     struct type *target, unsigned flags)
{
    return type_intern_pointer(reader, target, flags, name, NULL);
}

struct type *type_make_opaque(struct type_reader *reader, const char *name)
{
    return type_intern(reader, (struct type){.name = name}, NULL);
}

struct type *type_make_array(struct type_reader *reader, struct type *element, uint64_t count)
{
    if (!element)
        return NULL;
    /* An array of two int[3] is an int[2][3]. */
    const struct type *innermost = element;
    while (innermost->kind == TYPE_ARRAY && innermost->target)
        innermost = innermost->target;
    int length = starts_with(element->name, innermost->name) ? (int)strlen(innermost->name)
                                                             : (int)strlen(element->name);
    AUTO_FREE char *name = format_string("%.*s[%.0" PRIu64 "]%s", length, element->name, count,
                                         element->name + length);
    return type_intern(
        reader,
        (struct type){
            .kind = TYPE_ARRAY, .name = name, .size = count * element->size, .target = element},
        NULL);
}

/* By insertion, which keeps members with one offset in their order. Most are in order already. */
void type_sort_members(struct type *type)
{
    struct member *members = type->members.items;
    for (size_t i = 1; i < type->members.count; i++) {
        struct member moved = members[i];
        size_t at = i;
        for (; at && members[at - 1].offset > moved.offset; at--)
            members[at] = members[at - 1];
        members[at] = moved;
    }
}

struct type *type_make_struct(struct type_reader *reader, const char *name, uint64_t size,
                              unsigned flags, const struct member *members, size_t count)
{
    uint64_t key = 0;
    for (const struct member *member = members; member < members + count; member++)
        key =
            hash_text(key + member->offset + (member->type ? member->type->key : 0), member->name);
    bool is_new;
    struct type *type =
        type_intern(reader, (struct type){key, TYPE_STRUCT, flags, name, .size = size}, &is_new);
    if (is_new) {
        array_append(&type->members, members, count);
        ARRAY_EACH (member, &type->members)
            member->name = type_reader_keep(reader, member->name);
        type_sort_members(type);
    }
    return type;
}
