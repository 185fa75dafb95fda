/* The classes of libstdc++ and libc++ that hold a program's values, and the program's closures.
 *
 * A container keeps only those of its pointers whose targets are sure, as members with no names.
 * The rest are still its own pointers, but have no type: an end pointer may lead to the next block,
 * and a short string's may be left over from an earlier value. */
#include <dwarf.h>

#include "base/text.h"
#include "types/cxx_parts.h"
#include "types/library.h"

enum {
    /* Damaged DWARF may refer in circles. */
    SEARCH_STEPS_MAX = 256
};

/* A class that is being rewritten. It has no members at first. */
struct rewrite {
    struct type_reader *reader;
    struct cxx_entity entity;
    struct type *type;
    cxx_subobjects subobjects; /* as DWARF has them; only a string may have none */
};

static void add_member(struct rewrite *rewrite, const char *name, uint64_t offset,
                       struct type *type)
{
    if (type)
        array_push(&rewrite->type->members, {name, offset, type, false});
}

static void add_pointer(struct rewrite *rewrite, uint64_t offset, struct type *target)
{
    if (target)
        add_member(rewrite, NULL, offset, type_make_pointer(rewrite->reader, target, 0));
}

static struct cxx_entity argument(struct rewrite *rewrite, const char *steps)
{
    return cxx_follow(rewrite->reader, rewrite->entity, steps);
}

/* The first of its pointers to `target`, or null. */
static const struct member *pointer_to(struct rewrite *rewrite, const struct type *target)
{
    ARRAY_EACH (own, &rewrite->subobjects) {
        const struct type *found =
            own->type->kind == TYPE_POINTER ? type_target(rewrite->reader, own->type) : NULL;
        if (found && target && type_same(found, target))
            return own;
    }
    return NULL;
}

/* The first of its pointers to pointers, or null. libc++ may keep it in a unique_ptr<T[]>. */
static const struct member *pointer_to_table(struct rewrite *rewrite)
{
    ARRAY_EACH (own, &rewrite->subobjects) {
        const struct type *slot = own->type->kind == TYPE_POINTER ? own->type->target : NULL;
        slot = slot && slot->kind == TYPE_ARRAY ? slot->target : slot;
        if (slot && slot->kind == TYPE_POINTER)
            return own;
    }
    return NULL;
}

/* Any other allocator may carve buffers out of a larger block. */
static bool has_plain_allocator(struct rewrite *rewrite, const char *steps)
{
    return cxx_type_is(argument(rewrite, steps).name, "std::allocator");
}

static void rewrite_vector(struct rewrite *rewrite)
{
    struct cxx_entity element = argument(rewrite, "0");
    const struct member *start = pointer_to(rewrite, cxx_read(rewrite->reader, element));
    if (start && has_plain_allocator(rewrite, "1"))
        add_pointer(rewrite, start->offset, cxx_vector_buffer(rewrite->reader, element));
    /* A pointer to numbers would make all of an arena's chunk an array of them. */
    else if (start && start->type->target->kind == TYPE_STRUCT)
        add_member(rewrite, NULL, start->offset, start->type);
}

/* Only libstdc++'s string has a pointer that is always in use. clang may just declare its insides,
 * but the ABI that "__cxx11" stands for has the pointer first. */
static void rewrite_string(struct rewrite *rewrite)
{
    if (!starts_with(rewrite->entity.name, "std::__cxx11::") || !has_plain_allocator(rewrite, "2"))
        return;
    struct type *character = cxx_read(rewrite->reader, argument(rewrite, "0"));
    add_pointer(rewrite, 0, type_make_array(rewrite->reader, character, 0));
}

static void rewrite_deque(struct rewrite *rewrite)
{
    const struct member *map = pointer_to_table(rewrite);
    if (map && has_plain_allocator(rewrite, "1"))
        add_pointer(rewrite, map->offset, cxx_deque_map(rewrite->reader, argument(rewrite, "0")));
}

/* A container's pointers lead only to a base class of its nodes. The node itself is the argument of
 * the allocator, which is a base or a member somewhere inside. */
static struct cxx_entity find_node(struct type_reader *reader, Dwarf_Die *class, unsigned *steps)
{
    DWARF_CHILDREN_EACH (child, class) {
        int tag = dwarf_tag(&child);
        if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
            dwarf_hasattr(&child, DW_AT_declaration) || ++*steps > SEARCH_STEPS_MAX)
            continue;
        struct cxx_entity inner = cxx_type_of(reader, &child), node = {0};
        Dwarf_Die parameter;
        if (inner.name && type_find_argument(reader, &inner.die, 0, &parameter))
            node = cxx_type_of(reader, &parameter);
        if (inner.name && !cxx_is_part(node.name))
            node = find_node(reader, &inner.die, steps);
        if (node.name)
            return node;
    }
    return (struct cxx_entity){0};
}

static struct cxx_entity add_links(struct rewrite *rewrite)
{
    struct cxx_entity node = find_node(rewrite->reader, &rewrite->entity.die, &(unsigned){0});
    struct type *target = cxx_read(rewrite->reader, node);
    ARRAY_EACH (own, &rewrite->subobjects)
        if (cxx_is_link(own->type))
            add_pointer(rewrite, own->offset, target);
    return node;
}

static void rewrite_linked(struct rewrite *rewrite)
{
    add_links(rewrite);
}

static void rewrite_hash_table(struct rewrite *rewrite)
{
    struct cxx_entity element = cxx_follow(rewrite->reader, add_links(rewrite), "0");
    const struct member *buckets = pointer_to_table(rewrite);
    /* The allocator is the last argument, which is the fifth of a map and the fourth of a set. */
    if (buckets && element.name &&
        (has_plain_allocator(rewrite, "4") || has_plain_allocator(rewrite, "3")))
        add_pointer(rewrite, buckets->offset, cxx_buckets(rewrite->reader, element));
}

static void rewrite_smart_pointer(struct rewrite *rewrite)
{
    struct type *target = cxx_read(rewrite->reader, argument(rewrite, "0"));
    bool is_array = target && target->kind == TYPE_ARRAY;
    const struct member *own = pointer_to(rewrite, is_array ? target->target : target);
    if (is_array)
        rewrite->type->flags &= ~TYPE_SINGLE;
    if (own)
        add_pointer(rewrite, own->offset, target);
}

/* Its first member is all there is to it, and that member's name means nothing to a user. */
static void rewrite_wrapper(struct rewrite *rewrite)
{
    ARRAY_EACH (own, &rewrite->subobjects) {
        if (own->name) {
            add_member(rewrite, NULL, own->offset, own->type);
            return;
        }
    }
}

static void rewrite_shared_from_this(struct rewrite *rewrite)
{
    rewrite_wrapper(rewrite);
    ARRAY_EACH (member, &rewrite->type->members)
        member->name = "weak_from_this()";
}

static void rewrite_atomic(struct rewrite *rewrite)
{
    struct type *value = cxx_read(rewrite->reader, argument(rewrite, "0"));
    if (value && value->size == rewrite->type->size)
        add_member(rewrite, NULL, 0, value);
    else
        rewrite->type->kind = TYPE_OPAQUE;
}

/* An optional or a variant keeps its value in its first union. */
static void rewrite_alternatives(struct rewrite *rewrite)
{
    const struct member *storage = NULL;
    ARRAY_EACH (own, &rewrite->subobjects)
        storage = storage ?: own->type->kind == TYPE_UNION ? own : NULL;
    rewrite->type->kind = storage ? TYPE_VARIANTS : TYPE_OPAQUE;
    for (unsigned i = 0; storage; i++) {
        struct cxx_entity value = cxx_argument(rewrite->reader, rewrite->entity, i);
        if (!value.name || i == SEARCH_STEPS_MAX)
            break;
        add_member(rewrite, NULL, storage->offset, cxx_read(rewrite->reader, value));
    }
}

/* Each element is in a base class whose first argument is its index. */
static void rewrite_tuple(struct rewrite *rewrite)
{
    ARRAY_EACH (own, &rewrite->subobjects) {
        const struct member *value = own->type->members.count ? own->type->members.items : NULL;
        if (!value || !value->type ||
            !cxx_type_is(own->type->name, "std::_Head_base std::__tuple_leaf"))
            continue;
        const char *index = strchr(own->type->name, '<') ?: "<";
        AUTO_FREE char *name = format_string("get<%lu>", strtoul(index + 1, NULL, 10));
        add_member(rewrite, type_reader_keep(rewrite->reader, name), own->offset + value->offset,
                   value->type);
    }
}

enum {
    MANY = TYPE_CONTAINER,
    ONE = TYPE_CONTAINER | TYPE_SINGLE,
    VIEW = TYPE_CONTAINER | TYPE_WEAK,
};

static const struct class
{
    const char *stems;
    unsigned flags;
    void (*rewrite)(struct rewrite *); /* null if none of its pointers has a type */
} classes[] = {
    {"std::vector", MANY, rewrite_vector},
    {"std::deque", MANY, rewrite_deque},
    {"std::list", MANY, NULL}, /* an empty one points to itself */
    {"std::forward_list", MANY, rewrite_linked},
    {"std::map", MANY, rewrite_linked},
    {"std::multimap", MANY, rewrite_linked},
    {"std::set", MANY, rewrite_linked},
    {"std::multiset", MANY, rewrite_linked},
    {"std::unordered_map", MANY, rewrite_hash_table},
    {"std::unordered_multimap", MANY, rewrite_hash_table},
    {"std::unordered_set", MANY, rewrite_hash_table},
    {"std::unordered_multiset", MANY, rewrite_hash_table},
    {"std::stack", MANY, rewrite_wrapper},
    {"std::queue", MANY, rewrite_wrapper},
    {"std::priority_queue", MANY, rewrite_wrapper},
    {"std::valarray", MANY, NULL},
    {"std::basic_string std::string", MANY, rewrite_string},
    {"std::basic_stringstream std::basic_istringstream std::basic_ostringstream", MANY, NULL},
    {"std::basic_fstream std::basic_ifstream std::basic_ofstream", MANY, NULL},
    {"std::basic_regex", MANY, NULL},
    {"std::filesystem::path std::__fs::filesystem::path", MANY, NULL},

    {"std::unique_ptr", ONE, rewrite_smart_pointer},
    {"std::shared_ptr", ONE, rewrite_smart_pointer},
    {"std::weak_ptr", ONE | TYPE_WEAK, NULL}, /* its object may be gone */
    {"std::function std::move_only_function", ONE, NULL},
    {"std::any", ONE, NULL},
    {"std::exception_ptr std::__exception_ptr::exception_ptr", ONE, NULL},
    {"std::future std::shared_future std::promise std::packaged_task", ONE, NULL},

    {"std::basic_string_view std::span", VIEW, NULL},
    {"__gnu_cxx::__normal_iterator std::__wrap_iter", VIEW, NULL},
    {"std::_Deque_iterator std::__deque_iterator", VIEW, NULL},
    {"std::_List_iterator std::_List_const_iterator std::__list_iterator "
     "std::__list_const_iterator",
     VIEW, NULL},
    {"std::_Rb_tree_iterator std::_Rb_tree_const_iterator std::__tree_iterator "
     "std::__tree_const_iterator std::__map_iterator std::__map_const_iterator",
     VIEW, NULL},
    {"std::__detail::_Node_iterator std::__detail::_Node_const_iterator std::__hash_iterator "
     "std::__hash_const_iterator std::__hash_map_iterator std::__hash_map_const_iterator",
     VIEW, NULL},

    /* These hold their values in themselves, so a path goes through them. */
    {"std::array", 0, rewrite_wrapper},
    {"std::reference_wrapper", 0, rewrite_wrapper},
    {"std::enable_shared_from_this", 0, rewrite_shared_from_this},
    {"std::atomic", 0, rewrite_atomic},
    {"std::optional", 0, rewrite_alternatives},
    {"std::variant", 0, rewrite_alternatives},
    {"std::tuple", 0, rewrite_tuple},
};

static bool adapt_closure(struct type_reader *reader, struct cxx_entity entity, struct type *type)
{
    const char *name = cxx_closure_name(reader, entity);
    if (!name)
        return false;
    type->name = name;
    /* gcc puts two underscores before the name of what is captured. */
    ARRAY_EACH (member, &type->members)
        if (starts_with(member->name, "__"))
            member->name = type_reader_keep(reader, member->name + 2);
    return true;
}

bool cxx_adapt_type(struct type_reader *reader, Dwarf_Die *die, struct type *type)
{
    struct cxx_entity entity = {type->name, die ? *die : (Dwarf_Die){0}};
    struct cxx_stem stem = cxx_type_stem(type->name);
    const struct class *class = classes;
    while (class < classes + COUNT_OF(classes) && !cxx_stem_is(&stem, class->stems))
        class ++;
    if (class == classes + COUNT_OF(classes))
        return cxx_adapt_part(reader, entity, type) || adapt_closure(reader, entity, type);

    struct rewrite rewrite = {reader, entity, type, cxx_subobjects_of(type)};
    type->flags = class->flags;
    type->members.count = 0;
    if (class->rewrite == rewrite_string || (class->rewrite && die && rewrite.subobjects.count))
        class->rewrite(&rewrite);
    array_free(&rewrite.subobjects);
    return true;
}
