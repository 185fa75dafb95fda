#include "types/rust_parts.h"

#include <dwarf.h>

#include "base/text.h"
#include "types/rust_names.h"

struct member *rust_member(const struct type *type, const char *name)
{
    ARRAY_EACH (member, &type->members)
        if (member->name && strcmp(member->name, name) == 0)
            return member;
    return NULL;
}

struct type *rust_argument_type(struct type_reader *reader, Dwarf_Die *die, unsigned index)
{
    Dwarf_Die parameter;
    return type_find_argument(reader, die, index, &parameter) ? type_read_of(reader, &parameter)
                                                              : NULL;
}

static bool is_text(const char *name)
{
    static const char *const names[] = {"str", "std::path::Path", "std::ffi::os_str::OsStr",
                                        "core::ffi::c_str::CStr", "std::ffi::c_str::CStr"};
    return is_among(name, names, COUNT_OF(names));
}

bool rust_is_slice(const char *name)
{
    if (name[0] != '[')
        return is_text(name);
    /* An array, [T; N], has a digit and a blank before its bracket. */
    size_t end = strlen(name) - 1;
    while (end && strchr("0123456789", name[end - 1]))
        end--;
    return end < 2 || name[end - 2] != ';';
}

/* A block is often allocated for MaybeUninit<T>, and is then used as a T. */
static char *initialized_argument(const char *name)
{
    char *argument = rust_argument(name, 0);
    if (!starts_with(argument, "core::mem::maybe_uninit::MaybeUninit<"))
        return argument;
    char *inner = rust_argument(argument, 0);
    free(argument);
    return inner;
}

/* The functions that say what a part holds, for its name. Each result is the caller's to free. */

static char *key_and_value(const char *name)
{
    AUTO_FREE char *key = rust_argument(name, 0), *value = rust_argument(name, 1);
    return key && value ? format_string("(%s, %s)", key, value) : NULL;
}

/* The argument is one of three kinds of Channel<T>. */
static char *message_of_channel(const char *name)
{
    AUTO_FREE char *channel = rust_argument(name, 0);
    return channel ? rust_argument(channel, 0) : NULL;
}

/* A set is a map to this. */
static bool is_no_value(const char *name)
{
    return strcmp(name, "()") == 0 ||
           strcmp(name, "alloc::collections::btree::set_val::SetValZST") == 0;
}

/* The functions that lay a part out. Each returns false if it is not as they expect. */

static bool make_payload(struct member *member)
{
    if (member)
        *member = (struct member){NULL, member->offset, member->type, .is_payload = true};
    return member != NULL;
}

/* Two counts and a value. A slice is not part of the size, and starts where the rest ends. */
static bool lay_out_counted(struct type_reader *reader, Dwarf_Die *die, struct type *type)
{
    AUTO_FREE char *held = rust_argument(type->name, 0);
    struct member *found = rust_member(type, "value") ?: rust_member(type, "data");
    struct member value = found ? *found : (struct member){0};
    if (held && rust_is_slice(held)) {
        struct type *element =
            is_text(held) ? rust_type_named(reader, "u8") : rust_argument_type(reader, die, 0);
        value = (struct member){.offset = type->size, .type = type_make_array(reader, element, 0)};
    }
    if (!value.type)
        return false;
    type->members.count = 0;
    array_push(&type->members, value);
    return make_payload(type->members.items);
}

static bool lay_out_list_node(struct type_reader *reader, Dwarf_Die *die, struct type *type)
{
    (void)reader, (void)die;
    return make_payload(rust_member(type, "element"));
}

static bool lay_out_channel_block(struct type_reader *reader, Dwarf_Die *die, struct type *type)
{
    (void)reader, (void)die;
    return make_payload(rust_member(type, "slots"));
}

/* The name goes after the index, so that paths read "[3].value" as a hash table's do. */
static struct member node_column(struct type_reader *reader, const struct member *array,
                                 const char *name)
{
    struct type *cell = array->type->target;
    uint64_t count = array->type->size / cell->size;
    AUTO_FREE char *as_tuple = format_string("(%s,)", cell->name);
    if (name)
        cell = type_make_struct(reader, as_tuple, cell->size, 0,
                                &(struct member){name, .type = cell}, 1);
    return (struct member){NULL, array->offset, type_make_array(reader, cell, count), true};
}

/* An internal node is a leaf followed by pointers to its children, and all are pointed to as
 * leaves. So one type with a flexible tail stands for both. */
static bool lay_out_tree_node(struct type_reader *reader, Dwarf_Die *die, struct type *type)
{
    (void)die;
    struct member *keys = rust_member(type, "keys"), *values = rust_member(type, "vals"),
                  *parent = rust_member(type, "parent");
    if (!keys || !values || !parent)
        return false;
    struct type *link = type_make_pointer(reader, type, 0);
    struct member members[4] = {{.offset = parent->offset, .type = link}};
    size_t count = 1;
    if (keys->type->kind == TYPE_ARRAY && keys->type->target->size)
        members[count++] = node_column(reader, keys, values->type->size ? "key" : NULL);
    if (values->type->kind == TYPE_ARRAY && values->type->target->size)
        members[count++] = node_column(reader, values, "value");
    members[count++] = (struct member){.offset = type->size, type_make_array(reader, link, 0)};
    type->members.count = 0;
    array_append(&type->members, members, count);
    return true;
}

static const struct part {
    const char *pattern, *title;
    char *(*holds)(const char *name);
    bool (*lay_out)(struct type_reader *reader, Dwarf_Die *die, struct type *type);
    unsigned flags;
    const char *set_title; /* if it has no values */
} parts[] = {
    {"alloc::rc::Rc@(Inner|Box)", "Rc", initialized_argument, lay_out_counted, TYPE_SINGLE, NULL},
    {"alloc::sync::ArcInner", "Arc", initialized_argument, lay_out_counted, TYPE_SINGLE, NULL},
    {"alloc::collections::btree::node::LeafNode", "BTreeMap node", key_and_value, lay_out_tree_node,
     0, "BTreeSet node"},
    {"alloc::collections::linked_list::Node", "LinkedList node", initialized_argument,
     lay_out_list_node, 0, NULL},
    {"std::sync::mpmc::counter::Counter", "channel", message_of_channel, NULL, 0, NULL},
    {"std::sync::mpmc::list::Block", "channel block", initialized_argument, lay_out_channel_block,
     0, NULL},
};

static const struct part *find_part(const char *path)
{
    for (const struct part *part = parts; part < parts + COUNT_OF(parts); part++)
        if (rust_path_matches(path, part->pattern))
            return part;
    return NULL;
}

/* Null if the type's name lacks its arguments. */
static const char *part_name(struct type_reader *reader, const struct part *part, const char *name)
{
    AUTO_FREE char *value = rust_argument(name, 1);
    bool is_set = part->set_title && value && is_no_value(value);
    AUTO_FREE char *held = is_set ? rust_argument(name, 0) : part->holds(name);
    AUTO_FREE char *text =
        held ? format_string("%s of %s", is_set ? part->set_title : part->title, held) : NULL;
    return type_reader_keep(reader, text);
}

bool rust_adapt_part(struct type_reader *reader, Dwarf_Die *die, struct type *type,
                     const char *path)
{
    const struct part *part = type->kind == TYPE_STRUCT ? find_part(path) : NULL;
    const char *name = part ? part_name(reader, part, type->name) : NULL;
    if (!name || (part->lay_out && !part->lay_out(reader, die, type)))
        return false;
    type->name = name;
    type->flags |= TYPE_PART | part->flags;
    return true;
}

/* The key and the value in a table's tuples; false for a table of anything else. They are read from
 * DWARF, since a tuple that leads back to its table has no members yet. */
static bool read_pair(struct type_reader *reader, Dwarf_Die *tuple, struct member pair[2])
{
    size_t count = 0;
    DWARF_CHILDREN_EACH (child, tuple) {
        Dwarf_Attribute location;
        if (count == 2 || dwarf_formudata(dwarf_attr(&child, DW_AT_data_member_location, &location),
                                          &pair[count].offset) != 0)
            return false;
        pair[count++].type = type_read_of(reader, &child);
    }
    return count == 2 && pair[0].type && pair[1].type && starts_with(dwarf_own_name(tuple), "(");
}

/* The entries come first, and then a control byte for each. Entries that can hold a pointer are at
 * least four, of a multiple of 8 bytes, so no padding comes before them. */
struct type *rust_hash_table(struct type_reader *reader, Dwarf_Die *die)
{
    Dwarf_Die argument;
    if (!type_find_argument(reader, die, 0, &argument) ||
        !dwarf_copy_follow(type_reader_names(reader)->copy, &argument, DW_AT_type, &argument))
        return NULL;
    struct type *entry = type_read(reader, &argument);
    if (!entry)
        return NULL;
    struct member pair[] = {{.name = "key"}, {.name = "value"}};
    const char *title = "hash table";
    if (read_pair(reader, &argument, pair)) {
        bool is_set = is_no_value(pair[1].type->name);
        title = is_set ? "HashSet table" : "HashMap table";
        entry = is_set
                    ? pair[0].type
                    : type_make_struct(reader, entry->name, entry->size, 0, pair, COUNT_OF(pair));
    }
    AUTO_FREE char *name = format_string("%s of %s", title, entry->name);
    struct member entries = {.type = type_make_array(reader, entry, 0), .is_payload = true};
    return type_make_struct(reader, name, 0, TYPE_PART, &entries, 1);
}

struct type *rust_type_named(struct type_reader *reader, const char *name)
{
    static const struct {
        const char *pattern;
        uint64_t size;
    } primitives[] = {
        {"@(u8|i8|bool)", 1},       {"@(u16|i16)", 2},    {"@(u32|i32|f32|char)", 4},
        {"@([uif]64|[ui]size)", 8}, {"@(u128|i128)", 16},
    };
    for (size_t i = 0; i < COUNT_OF(primitives); i++)
        if (rust_path_matches(name, primitives[i].pattern))
            return type_make_scalar(reader, name, primitives[i].size);

    struct type *type = type_read_named(reader, name);
    AUTO_FREE char *path = rust_plain_path(name);
    const struct part *part = type->kind == TYPE_OPAQUE ? find_part(path) : NULL;
    const char *title = part ? part_name(reader, part, name) : NULL;
    if (title) {
        type->name = title;
        type->flags |= TYPE_PART | part->flags;
    }
    return type;
}
