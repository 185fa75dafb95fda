#include "types/type.h"

#include <inttypes.h>

#include "base/text.h"
#include "format/hash.h"

enum {
    /* Damaged types may contain themselves, and variants multiply. */
    NESTING_MAX = 64,
    STEPS_MAX = 4096,
    /* Members overlap only where some are empty, or lie in the padding of a base class. */
    OVERLAPS_MAX = 8,
};

struct type *type_table_slot(struct type_table *table, uint64_t key)
{
    struct type **type = array_keyed(&table->types, &table->by_key, key);
    if (!*type) {
        *type = allocate(1, sizeof **type);
        (*type)->key = key;
    }
    return *type;
}

void type_table_free(struct type_table *table)
{
    ARRAY_EACH (type, &table->types) {
        array_free(&(*type)->members);
        free(*type);
    }
    array_free(&table->types);
    map_free(&table->by_key);
}

bool type_same(const struct type *a, const struct type *b)
{
    return a == b || (a->name && a->name == b->name && a->size == b->size);
}

const struct type *type_tail(const struct type *type, uint64_t *offset)
{
    *offset = 0;
    for (int depth = 0; type && depth < NESTING_MAX; depth++) {
        if (type->kind == TYPE_ARRAY && !type->size)
            return type;
        if (type->kind != TYPE_STRUCT || !type->members.count)
            break;
        *offset += array_last(&type->members)->offset;
        type = array_last(&type->members)->type;
    }
    return NULL;
}

static bool lies_first(const struct type *outer, const struct type *inner, unsigned *steps)
{
    if (!outer || ++*steps > NESTING_MAX)
        return false;
    if (type_same(outer, inner))
        return true;
    if (outer->kind == TYPE_ARRAY)
        return lies_first(outer->target, inner, steps);
    for (size_t i = 0; i < outer->members.count && !outer->members.items[i].offset; i++)
        if (lies_first(outer->members.items[i].type, inner, steps))
            return true;
    return false;
}

bool type_starts_with(const struct type *outer, const struct type *inner)
{
    return lies_first(outer, inner, &(unsigned){0});
}

typedef ARRAY(char) text_buffer;

/* One descent from a type to the field at an offset. */
struct descent {
    struct field field;
    bool path_ended;
    text_buffer *path; /* or null */
    bool indexes;
    unsigned depth, *steps;
};

static void extend_path(struct descent *descent, const char *separator, const char *text)
{
    if (descent->path_ended || !text)
        return;
    descent->field.path_key = hash_number(descent->field.path_key + (uintptr_t)text) | 1;
    if (descent->path) {
        array_append(descent->path, separator, descent->path->count ? strlen(separator) : 0);
        array_append(descent->path, text, strlen(text));
    }
}

static void add_index(struct descent *descent, uint64_t index)
{
    AUTO_FREE char *number = descent->indexes ? format_string("[%" PRIu64 "]", index) : NULL;
    extend_path(descent, "", number ?: "[·]");
}

static bool has_room_at(const struct member *member, uint64_t offset)
{
    uint64_t tail;
    return member->type && offset >= member->offset &&
           (!member->type->size || offset - member->offset + POINTER_BYTES <= member->type->size ||
            type_tail(member->type, &tail));
}

static const struct member *member_at(const struct type *type, uint64_t offset)
{
    const struct member *last = array_last_at_most(&type->members, offset, offset);
    for (ptrdiff_t i = 0; last && i < OVERLAPS_MAX && i <= last - type->members.items; i++) {
        const struct member *member = last - i;
        /* One of unknown size ends where the next begins. */
        if (has_room_at(member, offset) && (member->offset == last->offset || member->type->size))
            return member;
    }
    return NULL;
}

static void descend(struct descent *descent, const struct type *type, uint64_t offset);

static void enter_member(struct descent *descent, const struct member *member, uint64_t offset)
{
    extend_path(descent, ".", member->name);
    descend(descent, member->type, offset - member->offset);
}

/* Goes on into the one alternative that can have a pointer there. If there are several, the path
 * ends, and what they agree on is kept. */
static void enter_alternatives(struct descent *descent, const struct type *type, uint64_t offset)
{
    /* An Option that is just a pointer is null when it is None. */
    descent->field.may_be_unused |= !descent->path_ended && type->size > POINTER_BYTES;
    const struct member *chosen = NULL;
    struct field common = {0};
    size_t count = 0;
    ARRAY_EACH (member, &type->members) {
        if (++*descent->steps > STEPS_MAX)
            return;
        if (!has_room_at(member, offset))
            continue;
        struct descent trial = {.depth = descent->depth, .steps = descent->steps};
        enter_member(&trial, member, offset);
        if (trial.field.is_scalar)
            continue;
        chosen = member;
        common = count++ ? common : trial.field;
        common.pointer = common.pointer == trial.field.pointer ? common.pointer : NULL;
        common.container = common.container == trial.field.container ? common.container : NULL;
    }
    if (count == 1) {
        enter_member(descent, chosen, offset);
    } else {
        descent->field.pointer = common.pointer;
        descent->field.is_scalar = !count;
        if (!descent->path_ended)
            descent->field.container = common.container;
    }
    if (type->kind == TYPE_UNION)
        descent->field.pointer = NULL;
}

static void enter_library(struct descent *descent, const struct type *type)
{
    if (descent->path_ended)
        return;
    descent->path_ended = true;
    descent->field.is_link = type->flags & TYPE_PART;
    descent->field.container = type->flags & TYPE_PART ? NULL : type;
}

/* A pair, a tuple or a mutex is no container, yet its members mean little to the user. */
static bool is_programs_own(const struct type *type)
{
    static const char *const others[] = {
        "std::", "core::", "alloc::", "__gnu_cxx::", "(", "closure from std::", "&", "*"};
    if (!type->members.count || !type->name || type->flags & (TYPE_CONTAINER | TYPE_PART))
        return false;
    if (starts_with(type->name, "(anonymous namespace)::"))
        return true;
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (*type->name == *others[i] && starts_with(type->name, others[i]))
            return false;
    return true;
}

static void descend(struct descent *descent, const struct type *type, uint64_t offset)
{
    if (!type || ++descent->depth > NESTING_MAX || ++*descent->steps > STEPS_MAX)
        return;
    /* Of a control block that only its vtable names, any pointer may be the payload's. */
    if (type->kind == TYPE_OPAQUE && type->flags & TYPE_PART && type->flags & TYPE_SINGLE)
        return;
    bool has_alternatives = type->kind == TYPE_UNION || type->kind == TYPE_VARIANTS;
    const struct member *member = has_alternatives ? NULL : member_at(type, offset);
    if (type->flags & (TYPE_CONTAINER | TYPE_PART) && !(member && member->is_payload))
        enter_library(descent, type);
    if (!descent->field.owner && !descent->path_ended && is_programs_own(type)) {
        descent->field.owner = type;
        descent->field.owner_offset = offset;
    }

    if (member) {
        enter_member(descent, member, offset);
    } else if (has_alternatives) {
        enter_alternatives(descent, type, offset);
    } else if (type->kind == TYPE_ARRAY && type->target && type->target->size >= POINTER_BYTES) {
        descent->field.may_be_unused = true;
        add_index(descent, offset / type->target->size);
        descend(descent, type->target, offset % type->target->size);
    } else if (type->kind == TYPE_POINTER && !offset) {
        descent->field.pointer = type;
    } else {
        bool is_sized = type->kind != TYPE_ARRAY || (type->target && type->target->size);
        descent->field.is_scalar = type->kind != TYPE_OPAQUE && is_sized && !descent->path_ended;
    }
}

struct field type_field(const struct type *type, uint64_t offset)
{
    struct descent descent = {.steps = &(unsigned){0}};
    descend(&descent, type, offset);
    return descent.field;
}

char *type_field_path(const struct type *type, uint64_t offset, bool indexes)
{
    text_buffer path = {0};
    descend(&(struct descent){.path = &path, .indexes = indexes, .steps = &(unsigned){0}}, type,
            offset);
    array_push(&path, '\0');
    return path.items;
}
