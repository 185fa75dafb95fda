/* A type is read in two steps. Its head is its key, name and size, which need no other type to be
 * read in full. Its body is its members. So a pointer costs little until it is followed. */
#include "types/type_reader.h"

#include <dwarf.h>
#include <inttypes.h>

#include "base/text.h"
#include "types/library.h"
#include "types/type_making.h"

enum {
    /* Damaged DWARF may refer in circles. A body that is nested deeper is read later. */
    REFERENCES_MAX = 32,
    NESTING_MAX = 200,
    DIMENSIONS_MAX = 16,
};

struct type_reader *type_reader_new(struct debug_info *debug_info)
{
    struct type_reader *reader = allocate(1, sizeof *reader);
    reader->dwarf = debug_info ? debug_info_names(debug_info) : NULL;
    reader->index = debug_info ? debug_info_index(debug_info) : NULL;
    reader->table.names = &reader->names;
    return reader;
}

void type_reader_free(struct type_reader *reader)
{
    if (!reader)
        return;
    type_table_free(&reader->table);
    names_free(&reader->names);
    array_free(&reader->progress);
    map_free(&reader->head_by_entry);
    free(reader);
}

struct dwarf_names *type_reader_names(const struct type_reader *reader)
{
    return reader->dwarf;
}

static struct progress *progress_of(struct type_reader *reader, const struct type *type)
{
    return array_at(&reader->progress, map_get(&reader->table.by_key, type->key) - 1);
}

static bool follow(struct type_reader *reader, Dwarf_Die *die, unsigned attribute,
                   Dwarf_Die *target)
{
    return dwarf_copy_follow(reader->dwarf->copy, die, attribute, target);
}

static bool follow_origin(struct type_reader *reader, Dwarf_Die *die)
{
    return follow(reader, die, DW_AT_abstract_origin, die) ||
           follow(reader, die, DW_AT_specification, die);
}

static bool number_of(Dwarf_Die *die, unsigned name, uint64_t *number)
{
    Dwarf_Attribute attribute;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), number) == 0;
}

static uint64_t number_or_zero(Dwarf_Die *die, unsigned name)
{
    uint64_t number;
    return number_of(die, name, &number) ? number : 0;
}

static bool is_transparent(int tag)
{
    return tag == DW_TAG_typedef || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
           tag == DW_TAG_restrict_type || tag == DW_TAG_atomic_type;
}

/* Moves past typedefs and qualifiers, and into a type unit. False for void. */
static bool resolve(struct type_reader *reader, Dwarf_Die *die)
{
    Dwarf_Die alias = {0};
    for (int i = 0; i < REFERENCES_MAX; i++) {
        if (follow(reader, die, DW_AT_signature, die))
            continue;
        if (!is_transparent(dwarf_tag(die))) {
            /* An unnamed struct is known by its typedef, so the unit of that must be indexed. */
            if (alias.addr && alias.cu != die->cu && !dwarf_hasattr(die, DW_AT_name))
                dwarf_names_parent(reader->dwarf, &alias, &(Dwarf_Die){0});
            return true;
        }
        if (dwarf_tag(die) == DW_TAG_typedef)
            alias = *die;
        if (!follow(reader, die, DW_AT_type, die))
            break;
    }
    return false;
}

/* Tells a struct from others of its name and size, and is the same in every unit. */
static uint64_t hash_members(struct type_reader *reader, Dwarf_Die *die)
{
    uint64_t hash = dwarf_hasattr(die, DW_AT_name)
                        ? 0
                        : map_pair(number_or_zero(die, DW_AT_decl_line),
                                   number_or_zero(die, DW_AT_decl_column));
    DWARF_CHILDREN_EACH (child, die) {
        int tag = dwarf_tag(&child);
        if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
            dwarf_hasattr(&child, DW_AT_declaration))
            continue;
        hash = hash_text(hash + number_or_zero(&child, DW_AT_data_member_location),
                         dwarf_own_name(&child));
        Dwarf_Die type = child;
        for (int i = 0; i < REFERENCES_MAX && follow(reader, &type, DW_AT_type, &type); i++)
            if (!is_transparent(dwarf_tag(&type)) && dwarf_own_name(&type))
                hash = hash_text(hash, dwarf_own_name(&type));
    }
    return hash;
}

static void defer_body(struct type_reader *reader, struct type *type, Dwarf_Die *die)
{
    *progress_of(reader, type) = (struct progress){*die, .lacks_body = true};
}

static struct type *read_head(struct type_reader *reader, Dwarf_Die *die);

static struct type *struct_head(struct type_reader *reader, Dwarf_Die *die)
{
    struct type model = {.name = dwarf_names_type(reader->dwarf, die)};
    if (!dwarf_hasattr(die, DW_AT_declaration) && number_of(die, DW_AT_byte_size, &model.size)) {
        model.kind = dwarf_tag(die) == DW_TAG_union_type ? TYPE_UNION : TYPE_STRUCT;
        model.key = hash_members(reader, die);
    }
    bool is_new;
    struct type *type = type_intern(reader, model, &is_new);
    if (is_new)
        defer_body(reader, type, die);
    return type;
}

static struct type *pointer_head(struct type_reader *reader, Dwarf_Die *die)
{
    Dwarf_Die inner;
    bool has_target = follow(reader, die, DW_AT_type, &inner) && resolve(reader, &inner);
    if (has_target && dwarf_tag(&inner) == DW_TAG_subroutine_type)
        return type_make_scalar(reader, "function pointer", POINTER_BYTES);
    struct type *target = has_target ? read_head(reader, &inner) : NULL;
    const char *base = target ? target->name : "void", *own_name = dwarf_own_name(die);
    bool spaced =
        dwarf_names_language(reader->dwarf, die) == LANGUAGE_C && base[strlen(base) - 1] != '*';
    AUTO_FREE char *name = format_string("%s%s%s", base, spaced ? " " : "",
                                         dwarf_tag(die) == DW_TAG_pointer_type ? "*" : "&");
    /* Rust names its pointers, and a Box is one. */
    bool is_new, is_named = own_name && dwarf_names_language(reader->dwarf, die) == LANGUAGE_RUST;
    struct type *type = type_intern_pointer(reader, target, 0, is_named ? own_name : name, &is_new);
    if (is_new && is_named)
        defer_body(reader, type, die);
    return type;
}

/* Its length is always known, so one of 0 is no flexible tail. */
static struct type *make_rust_array(struct type_reader *reader, struct type *element,
                                    uint64_t count)
{
    AUTO_FREE char *name = format_string("[%s; %" PRIu64 "]", element->name, count);
    struct type array = {.kind = TYPE_ARRAY, .name = name, count * element->size, element};
    return array.size ? type_intern(reader, array, NULL) : type_make_scalar(reader, name, 0);
}

static struct type *array_head(struct type_reader *reader, Dwarf_Die *die)
{
    uint64_t counts[DIMENSIONS_MAX], bound;
    size_t dimensions = 0;
    DWARF_CHILDREN_EACH (child, die)
        if (dwarf_tag(&child) == DW_TAG_subrange_type && dimensions < DIMENSIONS_MAX)
            counts[dimensions++] = number_of(&child, DW_AT_upper_bound, &bound)
                                       ? bound + 1
                                       : number_or_zero(&child, DW_AT_count);
    struct type *type = type_read_of(reader, die);
    if (type && dimensions == 1 && dwarf_names_language(reader->dwarf, die) == LANGUAGE_RUST)
        return make_rust_array(reader, type, counts[0]);
    while (dimensions)
        type = type_make_array(reader, type, counts[--dimensions]);
    return type;
}

static struct type *head_by_tag(struct type_reader *reader, Dwarf_Die *die)
{
    switch (dwarf_tag(die)) {
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
        return struct_head(reader, die);
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
        return pointer_head(reader, die);
    case DW_TAG_array_type:
        return array_head(reader, die);
    case DW_TAG_base_type:
    case DW_TAG_enumeration_type:
        return type_make_scalar(reader, dwarf_names_type(reader->dwarf, die),
                                number_or_zero(die, DW_AT_byte_size));
    case DW_TAG_ptr_to_member_type:
        return type_make_scalar(reader, "pointer to member", POINTER_BYTES);
    default:
        return NULL;
    }
}

static struct type *read_head(struct type_reader *reader, Dwarf_Die *die)
{
    Dwarf_Die resolved = *die;
    if (!resolve(reader, &resolved))
        return NULL;
    uint32_t number = map_get(&reader->head_by_entry, (uintptr_t)resolved.addr);
    if (number || reader->depth >= 2 * NESTING_MAX)
        return number ? reader->table.types.items[number - 1] : NULL;
    reader->depth++;
    struct type *type = head_by_tag(reader, &resolved);
    reader->depth--;
    if (type)
        *map_slot(&reader->head_by_entry, (uintptr_t)resolved.addr) =
            map_get(&reader->table.by_key, type->key);
    return type;
}

/* False for what has no fixed place in the struct, as a virtual base, a static or a bit field. */
static bool member_offset(Dwarf_Die *member, uint64_t *offset)
{
    Dwarf_Attribute location;
    Dwarf_Op *operations;
    size_t count;
    *offset = 0;
    if (dwarf_hasattr(member, DW_AT_declaration) || dwarf_hasattr(member, DW_AT_bit_size))
        return false;
    if (!dwarf_attr(member, DW_AT_data_member_location, &location) ||
        dwarf_formudata(&location, offset) == 0)
        return true;
    if (dwarf_getlocation(&location, &operations, &count) != 0 || count != 1 ||
        operations->atom != DW_OP_plus_uconst)
        return false;
    *offset = operations->number;
    return true;
}

static void read_member(struct type_reader *reader, struct type *type, Dwarf_Die *die)
{
    const char *name = dwarf_tag(die) == DW_TAG_member ? dwarf_own_name(die) : NULL;
    if (starts_with(name, "_vptr") && dwarf_hasattr(die, DW_AT_artificial)) {
        type->flags |= TYPE_POLYMORPHIC;
        return;
    }
    struct member member = {0};
    if (!member_offset(die, &member.offset) || !(member.type = type_read_of(reader, die)))
        return;
    if (dwarf_tag(die) == DW_TAG_inheritance)
        type->flags |= member.type->flags & TYPE_POLYMORPHIC;
    /* Rust's source says `.0` for what DWARF calls `__0`. */
    if (name && starts_with(name, "__") && name[2] && !name[2 + strspn(name + 2, "0123456789")] &&
        dwarf_names_language(reader->dwarf, die) == LANGUAGE_RUST)
        name += 2;
    member.name = type_reader_keep(reader, name);
    array_push(&type->members, member);
}

static void read_members(struct type_reader *reader, struct type *type, Dwarf_Die *die)
{
    DWARF_CHILDREN_EACH (child, die) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_member || tag == DW_TAG_inheritance)
            read_member(reader, type, &child);
        if (tag != DW_TAG_variant_part)
            continue;
        type->kind = TYPE_VARIANTS;
        DWARF_CHILDREN_EACH (variant, &child) {
            if (dwarf_tag(&variant) == DW_TAG_variant)
                DWARF_CHILDREN_EACH (member, &variant)
                    read_member(reader, type, &member);
        }
    }
    type_sort_members(type);

    /* Before C99 a flexible tail was written as an array of one, and still often is. */
    struct member *last = type->members.count > 1 ? array_last(&type->members) : NULL;
    if (last && type->kind == TYPE_STRUCT && last->type->kind == TYPE_ARRAY &&
        last->type->size == last->type->target->size &&
        dwarf_names_language(reader->dwarf, die) != LANGUAGE_RUST)
        last->type = type_make_array(reader, last->type->target, 0);
}

static void read_body(struct type_reader *reader, struct type *type)
{
    struct progress *progress = progress_of(reader, type);
    if (!progress->lacks_body || reader->depth >= NESTING_MAX)
        return;
    progress->lacks_body = false;
    Dwarf_Die entry = progress->die, *die = entry.addr ? &entry : NULL;
    reader->depth++;
    if (type->kind == TYPE_STRUCT || type->kind == TYPE_UNION)
        read_members(reader, type, die);
    enum language language = die ? dwarf_names_language(reader->dwarf, die) : LANGUAGE_UNKNOWN;
    bool adapted = language == LANGUAGE_RUST
                       ? rust_adapt_type(reader, die, type)
                       : language != LANGUAGE_C && cxx_adapt_type(reader, die, type);
    if (adapted)
        type_sort_members(type);
    reader->depth--;
}

/* The one definition of an opaque type, or else that type. In C, and in an anonymous namespace,
 * units may define different types with one name, so then all must be looked at. */
static struct type *find_definition(struct type_reader *reader, struct type *opaque)
{
    const char *name = opaque->name;
    bool is_c = starts_with(name, "struct ") || starts_with(name, "union ");
    dwarf_entries found =
        dwarf_index_definitions(reader->index, is_c ? strchr(name, ' ') + 1 : name,
                                is_c || strstr(name, "(anonymous namespace)"));
    struct type *definition = NULL;
    ARRAY_EACH (die, &found) {
        struct type *other = read_head(reader, die);
        definition = !definition || definition == other ? other : opaque;
        if (definition == opaque)
            break;
    }
    array_free(&found);
    return definition ?: opaque;
}

static struct type *complete(struct type_reader *reader, struct type *type)
{
    if (!type)
        return NULL;
    if (type->kind == TYPE_OPAQUE && reader->index) {
        struct type *definition =
            progress_of(reader, type)->definition ?: find_definition(reader, type);
        type = progress_of(reader, type)->definition = definition;
    }
    read_body(reader, type);
    return type;
}

struct type *type_read(struct type_reader *reader, Dwarf_Die *type)
{
    return complete(reader, read_head(reader, type));
}

struct type *type_read_of(struct type_reader *reader, Dwarf_Die *die)
{
    Dwarf_Die at = *die;
    for (int i = 0; i < REFERENCES_MAX; i++) {
        if (follow(reader, &at, DW_AT_type, &at))
            return type_read(reader, &at);
        if (!follow_origin(reader, &at))
            break;
    }
    return NULL;
}

struct type *type_read_named(struct type_reader *reader, const char *name)
{
    bool is_new;
    struct type *type = type_intern(reader, (struct type){.name = name}, &is_new);
    progress_of(reader, type)->lacks_body |= is_new;
    return complete(reader, type);
}

/* Counts `*index` down over the parameters that it passes. */
static bool find_parameter(Dwarf_Die *die, unsigned *index, bool in_pack, Dwarf_Die *parameter)
{
    DWARF_CHILDREN_EACH (child, die) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_GNU_template_parameter_pack && !in_pack &&
            find_parameter(&child, index, true, parameter))
            return true;
        if (tag == DW_TAG_template_type_parameter && !(*index)--) {
            *parameter = child;
            return true;
        }
    }
    return false;
}

bool type_find_argument(struct type_reader *reader, Dwarf_Die *die, unsigned index,
                        Dwarf_Die *parameter)
{
    Dwarf_Die at = *die;
    for (int i = 0; i < REFERENCES_MAX; i++) {
        if (find_parameter(&at, &(unsigned){index}, false, parameter))
            return true;
        if (!follow_origin(reader, &at) && !follow(reader, &at, DW_AT_signature, &at))
            break;
    }
    return false;
}

Dwarf_Die type_definition(struct type_reader *reader, const struct type *type)
{
    return progress_of(reader, type)->die;
}

struct type *type_target(struct type_reader *reader, struct type *type)
{
    if (!type)
        return NULL;
    read_body(reader, type);
    return type->target = complete(reader, type->target);
}
