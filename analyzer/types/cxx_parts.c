#include "types/cxx_parts.h"

#include "base/text.h"

enum {
    /* A damaged type may contain itself. */
    SUBOBJECTS_MAX = 512,
    NESTING_MAX = 64
};

/* What libc++'s maps have for an element, in place of a pair. */
#define PAIR_WRAPPERS "std::__value_type std::__hash_value_type"

enum content {
    /* The element lies in the part, and its other pointers lead to parts of the same type. */
    LINKED_ELEMENT,
    /* The element lies in it, and other pointers have no type. A list's may lead back to the list
     * itself, which can be the start of any block. */
    ELEMENT,
    /* It has a pointer to the element. */
    POINTER_TO_ELEMENT,
};

static const struct part {
    const char *stems;
    const char *name, *name_for_pairs; /* " of T" is added */
    enum content content;
    unsigned flags;
    const char *element; /* the way to it, for cxx_follow */
    const char *subject; /* the way on to the T of the name, if that is not the element */
} parts[] = {
    {"std::_Rb_tree_node std::__tree_node", "std::set node", "std::map node", LINKED_ELEMENT,
     .element = "0"},
    {"std::__detail::_Hash_node std::__hash_node", "std::unordered_set node",
     "std::unordered_map node", LINKED_ELEMENT, .element = "0"},
    {"std::_List_node std::__list_node", "std::list node", .content = ELEMENT, .element = "0"},
    {"std::_Fwd_list_node std::__forward_list_node", "std::forward_list node",
     .content = LINKED_ELEMENT, .element = "0"},
    {"std::_Sp_counted_ptr_inplace std::__shared_ptr_emplace", "std::shared_ptr control block",
     .content = ELEMENT, TYPE_SINGLE, .element = "0"},
    {"std::_Sp_counted_ptr std::_Sp_counted_deleter std::__shared_ptr_pointer",
     "std::shared_ptr control block", .content = POINTER_TO_ELEMENT, TYPE_SINGLE, .element = "0"},
    {"std::__function::__func", "std::function wrapper", .content = ELEMENT, TYPE_SINGLE,
     .element = "0"},
    {"std::thread::_State_impl", "std::thread state", .content = ELEMENT, TYPE_SINGLE,
     .element = "00", .subject = "0"},
};

static void add_subobjects(cxx_subobjects *found, const struct type *type, uint64_t offset,
                           int depth)
{
    if (!type || type->kind != TYPE_STRUCT || depth == NESTING_MAX)
        return;
    ARRAY_EACH (member, &type->members) {
        if (!member->type || found->count == SUBOBJECTS_MAX)
            continue;
        array_push(found, {member->name, offset + member->offset, member->type, false});
        add_subobjects(found, member->type, offset + member->offset, depth + 1);
    }
}

cxx_subobjects cxx_subobjects_of(const struct type *type)
{
    cxx_subobjects found = {0};
    add_subobjects(&found, type, 0, 0);
    return found;
}

bool cxx_is_link(const struct type *type)
{
    if (type->kind != TYPE_POINTER || !type->target)
        return false;
    return type->target->flags & TYPE_PART ||
           strstr(cxx_type_stem(type->target->name).text, "_node");
}

static const struct part *part_named(const char *name)
{
    struct cxx_stem stem = cxx_type_stem(name);
    for (const struct part *part = parts; part < parts + COUNT_OF(parts); part++)
        if (cxx_stem_is(&stem, part->stems))
            return part;
    return NULL;
}

bool cxx_is_part(const char *name)
{
    return part_named(name);
}

/* Whether it is the element of a map, and not of a set. A set of pairs has no const key. */
static bool is_map_element(struct cxx_entity element)
{
    if (!cxx_type_is(element.name, "std::pair"))
        return cxx_type_is(element.name, PAIR_WRAPPERS);
    const char *key = strchr(element.name, '<'), *end = key;
    if (!key)
        return false;
    for (int depth = 0; *++end && (depth || *end != ',');)
        depth += !!strchr("<(", *end) - !!strchr(">)", *end);
    bool is_pointer = end[-1] == '*';
    return (starts_with(key, "<const ") && !is_pointer) ||
           (end - key > 5 && starts_with(end - 5, "const"));
}

/* "WHAT of T" */
static const char *name_part(struct type_reader *reader, const char *what,
                             struct cxx_entity element)
{
    AUTO_FREE char *name = NULL;
    if (cxx_type_is(element.name, PAIR_WRAPPERS))
        name = format_string("%s of std::pair<%s const, %s>", what,
                             cxx_follow(reader, element, "0").name ?: "?",
                             cxx_follow(reader, element, "1").name ?: "?");
    else if (element.name)
        name = format_string("%s of %s", what, cxx_closure_name(reader, element) ?: element.name);
    return name ? type_reader_keep(reader, name) : what;
}

/* The member that the element is stored in, often as bytes: the last of its size, in the class or
 * its bases. Since a hash code may follow it, a number counts only if nothing else fits. */
static void find_storage(const struct type *type, uint64_t offset, uint64_t size, int depth,
                         struct member *found)
{
    ARRAY_EACH (member, &type->members) {
        const struct type *inner = member->type;
        if (!inner)
            continue;
        if (!member->name && inner->kind == TYPE_STRUCT) {
            if (depth < NESTING_MAX / 8)
                find_storage(inner, offset + member->offset, size, depth + 1, found);
        } else if (inner->size == size && (inner->kind != TYPE_SCALAR || !found->type ||
                                           found->type->kind != TYPE_STRUCT)) {
            *found = (struct member){.offset = offset + member->offset, .type = member->type};
        }
    }
}

/* The pair that libc++ wraps: the first one in the node, where it may be inside a union. */
static struct member find_pair(const cxx_subobjects *subobjects)
{
    ARRAY_EACH (subobject, subobjects) {
        struct type *type = subobject->type;
        if (type->kind == TYPE_UNION && type->members.count == 1)
            type = type->members.items->type;
        if (type && cxx_type_is(type->name, PAIR_WRAPPERS) && type->members.count == 1)
            type = type->members.items->type;
        if (type && cxx_type_is(type->name, "std::pair"))
            return (struct member){NULL, subobject->offset, type, true};
    }
    return (struct member){0};
}

/* Its type is null if the layout is not as expected. */
static struct member find_payload(struct type_reader *reader, const struct type *part,
                                  const cxx_subobjects *subobjects, struct cxx_entity element)
{
    if (cxx_type_is(element.name, PAIR_WRAPPERS))
        return find_pair(subobjects);
    struct type *type = part->members.count ? cxx_read(reader, element) : NULL;
    struct member storage = {0};
    if (type && type->size)
        find_storage(part, 0, type->size, 0, &storage);
    return (struct member){NULL, storage.offset, storage.type ? type : NULL, true};
}

bool cxx_adapt_part(struct type_reader *reader, struct cxx_entity entity, struct type *type)
{
    const struct part *part = part_named(entity.name);
    if (!part)
        return false;
    struct cxx_entity element = cxx_follow(reader, entity, part->element);
    bool has_pairs = part->name_for_pairs && is_map_element(element);
    type->name = name_part(reader, has_pairs ? part->name_for_pairs : part->name,
                           cxx_follow(reader, element, part->subject ?: ""));
    type->flags = TYPE_PART | part->flags;

    cxx_subobjects subobjects = cxx_subobjects_of(type);
    struct member payload = {0};
    if (part->content != POINTER_TO_ELEMENT)
        payload = find_payload(reader, type, &subobjects, element);
    struct type *pointer =
        part->content == POINTER_TO_ELEMENT && subobjects.count ? cxx_read(reader, element) : NULL;
    type->members.count = 0;
    ARRAY_EACH (own, &subobjects) {
        if (pointer && own->type == pointer)
            array_push(&type->members, {.offset = own->offset, .type = pointer});
        else if (part->content == LINKED_ELEMENT && own->offset < payload.offset &&
                 cxx_is_link(own->type))
            array_push(&type->members,
                       {.offset = own->offset, .type = type_make_pointer(reader, type, 0)});
    }
    if (payload.type)
        array_push(&type->members, payload);
    array_free(&subobjects);
    return true;
}

/* The table's pointers have no type. Its unused slots hold whatever the memory held before. */
static struct type *make_table(struct type_reader *reader, const char *what,
                               struct cxx_entity element)
{
    return type_make_array(
        reader, type_make_named_pointer(reader, name_part(reader, what, element), NULL, TYPE_PART),
        0);
}

struct type *cxx_buckets(struct type_reader *reader, struct cxx_entity element)
{
    return make_table(reader,
                      is_map_element(element) ? "std::unordered_map buckets"
                                              : "std::unordered_set buckets",
                      element);
}

struct type *cxx_deque_map(struct type_reader *reader, struct cxx_entity element)
{
    return make_table(reader, "std::deque map", element);
}

static struct type *make_buffer(struct type_reader *reader, const char *name, struct type *element)
{
    struct member elements = {.type = type_make_array(reader, element, 0), .is_payload = true};
    return element ? type_make_struct(reader, name, 0, TYPE_PART, &elements, 1) : NULL;
}

struct type *cxx_deque_buffer(struct type_reader *reader, struct cxx_entity element)
{
    return make_buffer(reader, name_part(reader, "std::deque buffer", element),
                       cxx_read(reader, element));
}

struct type *cxx_vector_buffer(struct type_reader *reader, struct cxx_entity element)
{
    if (element.name && strcmp(element.name, "bool") == 0)
        return make_buffer(reader, "std::vector bits of bool",
                           type_make_scalar(reader, "unsigned long", POINTER_BYTES));
    return type_make_array(reader, cxx_read(reader, element), 0);
}
