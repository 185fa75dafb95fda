/* The allocating functions of Rust's library.
 *
 * LLVM merges functions whose code is equal, such as grow_one for any two types of one size, and
 * keeps the debug info of one. So what a generic function says is only as good as its caller's
 * word, and the table goes outwards from each allocation to the methods that programs call. A
 * function that runs the program's code, as clone and extend do, can have no row: the block may be
 * that code's. */
#include <dwarf.h>

#include "base/text.h"
#include "types/library.h"
#include "types/rust_names.h"
#include "types/rust_parts.h"

enum {
    REFERENCES_MAX = 16
};

/* One of the functions that a call is in. */
struct function {
    Dwarf_Die *die;   /* null without DWARF */
    const char *name; /* from its symbol, which may have only placeholders for the arguments */
    const char
        *generic; /* from DWARF, with the arguments: "push<u8, alloc::alloc::Global>"; or "" */
};

static const char *generic_name(struct type_reader *reader, Dwarf_Die die)
{
    struct dwarf_copy *copy = type_reader_names(reader)->copy;
    for (int i = 0; i < REFERENCES_MAX && !dwarf_own_name(&die); i++)
        if (!dwarf_copy_follow(copy, &die, DW_AT_abstract_origin, &die) &&
            !dwarf_copy_follow(copy, &die, DW_AT_specification, &die))
            break;
    return dwarf_own_name(&die) ?: "";
}

static struct function function_at(struct type_reader *reader, const struct debug_frames *frames,
                                   size_t index)
{
    if (index >= frames->scopes.count)
        return (struct function){NULL, frames->locations.items[index].function ?: "", ""};
    Dwarf_Die *die = &frames->scopes.items[index];
    return (struct function){die, dwarf_names_function(type_reader_names(reader), die) ?: "",
                             generic_name(reader, *die)};
}

static struct type *__attribute__((format(printf, 2, 3)))
type_spelled(struct type_reader *reader, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *name = vformat_string(format, arguments);
    va_end(arguments);
    return rust_type_named(reader, name);
}

/* The precompiled library describes no types, so there its name has to do. */
static struct type *first_argument(struct type_reader *reader, const struct function *function)
{
    AUTO_FREE char *name = rust_argument(function->generic, 0);
    if (!name)
        return NULL;
    return rust_argument_type(reader, function->die, 0) ?: rust_type_named(reader, name);
}

/* The functions that say what is allocated. Each gives null if it cannot tell. */

static struct type *bytes(struct type_reader *reader, const struct function *function)
{
    (void)function;
    return type_make_array(reader, rust_type_named(reader, "u8"), 0);
}

/* A buffer may be reused for other elements. Without layouts no owner can say so, so a name is not
 * enough. */
static struct type *buffer(struct type_reader *reader, const struct function *function)
{
    AUTO_FREE char *name = rust_argument(function->generic, 0);
    if (!name)
        return NULL;
    return strcmp(name, "u8") == 0
               ? bytes(reader, function)
               : type_make_array(reader, rust_argument_type(reader, function->die, 0), 0);
}

static struct type *tree_node_of(struct type_reader *reader, const char *key, const char *value)
{
    return key && value ? type_spelled(reader, "alloc::collections::btree::node::LeafNode<%s, %s>",
                                       key, value)
                        : NULL;
}

static struct type *boxed(struct type_reader *reader, const struct function *function)
{
    AUTO_FREE char *name = rust_argument(function->generic, 0);
    if (!name || starts_with(name, "dyn "))
        return NULL;
    if (rust_is_slice(name))
        return name[0] == '[' ? buffer(reader, function) : bytes(reader, function);
    /* vec! makes its buffer as a boxed array. */
    if (name[0] == '[')
        return rust_argument_type(reader, function->die, 0);
    if (starts_with(name, "alloc::collections::btree::node::InternalNode<")) {
        AUTO_FREE char *key = rust_argument(name, 0), *value = rust_argument(name, 1);
        return tree_node_of(reader, key, value);
    }
    return first_argument(reader, function);
}

static struct type *map_node(struct type_reader *reader, const struct function *function)
{
    AUTO_FREE char *key = rust_argument(function->generic, 0),
                   *value = rust_argument(function->generic, 1);
    return tree_node_of(reader, key, value);
}

static struct type *set_node(struct type_reader *reader, const struct function *function)
{
    AUTO_FREE char *key = rust_argument(function->generic, 0);
    return tree_node_of(reader, key, "alloc::collections::btree::set_val::SetValZST");
}

static struct type *list_node(struct type_reader *reader, const struct function *function)
{
    AUTO_FREE char *element = rust_argument(function->generic, 0);
    return element ? type_spelled(reader, "alloc::collections::linked_list::Node<%s>", element)
                   : NULL;
}

static struct type *raw_table(struct type_reader *reader, const struct function *function)
{
    return function->die ? rust_hash_table(reader, function->die) : NULL;
}

static struct type *table_of(struct type_reader *reader, const char *key, const char *value)
{
    if (!key || !value)
        return NULL;
    const struct type *owner = type_spelled(
        reader, "hashbrown::raw::RawTable<(%s, %s), alloc::alloc::Global>", key, value);
    return owner->flags & TYPE_CONTAINER ? owner->members.items->type->target : NULL;
}

static struct type *map_table(struct type_reader *reader, const struct function *function)
{
    AUTO_FREE char *key = rust_argument(function->generic, 0),
                   *value = rust_argument(function->generic, 1);
    return table_of(reader, key, value);
}

static struct type *set_table(struct type_reader *reader, const struct function *function)
{
    AUTO_FREE char *key = rust_argument(function->generic, 0);
    return table_of(reader, key, "()");
}

static struct type *counted_block(struct type_reader *reader, const struct function *function,
                                  const char *held)
{
    if (starts_with(function->name + (*function->name == '<'), "alloc::sync::"))
        return type_spelled(reader, "alloc::sync::ArcInner<%s>", held);
    struct type *block = type_spelled(reader, "alloc::rc::RcInner<%s>", held);
    struct type *older = block->size ? NULL : type_spelled(reader, "alloc::rc::RcBox<%s>", held);
    return older && older->size ? older : block;
}

static struct type *counted(struct type_reader *reader, const struct function *function)
{
    AUTO_FREE char *held = rust_argument(function->generic, 0);
    return held ? counted_block(reader, function, held) : NULL;
}

/* A method of Rc<[T]> or Rc<str>. An Rc<str> is made as an Rc<[u8]>. */
static struct type *counted_slice(struct type_reader *reader, const struct function *function)
{
    AUTO_FREE char *own = rust_argument(function->name, 0);
    AUTO_FREE char *element = rust_argument(function->generic, 0);
    if (own && strcmp(own, "str") == 0)
        return counted_block(reader, function, own);
    AUTO_FREE char *slice =
        starts_with(own, "[") && element ? format_string("[%s]", element) : NULL;
    return slice ? counted_block(reader, function, slice) : NULL;
}

#define RC "alloc::@(rc::Rc|sync::Arc)"
#define BTREE "alloc::collections::btree::"
#define HASH "@(hashbrown|std::collections::hash)::"
#define GROWS "with_capacity*|?(try_)reserve*|shrink_to*"

static const struct known_function {
    const char *pattern; /* of the name without its arguments */
    /* Null for plumbing, which knows only sizes. */
    struct type *(*allocates)(struct type_reader *reader, const struct function *function);
} known_functions[] = {
    {"?(__rustc::)__@(rust|rdl|rg)_@(alloc|alloc_zeroed|realloc)", NULL},
    {"* as *::@(GlobalAlloc|Allocator)::*", NULL},
    {"@(alloc|std)::alloc::*", NULL},
    {"std::sys*::alloc::*", NULL},
    {"alloc::boxed::box_new_uninit", NULL},
    {"alloc::raw_vec::@(RawVecInner::*|finish_grow*)", NULL},
    {"hashbrown::raw::*@(RawTableInner::*|do_alloc)", NULL},
    {RC "::@(allocate_for|?(try_)new_uninit|?(try_)new_zeroed)*closure*", NULL},

    {"alloc::boxed::Box::?(try_)@(new|new_uninit|new_zeroed|clone_from_ref)?(_in)", boxed},
    {"alloc::raw_vec::RawVec::*", buffer},
    {"alloc::vec::Vec::@(" GROWS "|@(push|insert)?(_mut)|append*|into_boxed_slice)", buffer},
    {"alloc::collections::vec_deque::VecDeque::@(" GROWS "|grow|push_*|insert?(_mut))", buffer},
    {"alloc::collections::binary_heap::BinaryHeap::@(" GROWS "|push)", buffer},
    {RC "::?(try_)allocate_for_layout", counted},
    {RC "::@(new|pin)", counted},
    {RC "::@(allocate_for_slice?(_in)|copy_from_slice)", counted_slice},
    {RC " as @(*FromSlice::from_slice|core::convert::From::from)", counted_slice},
    {"hashbrown::raw::*RawTable::@(" GROWS "|*_with_capacity*|new_uninit*|resize|insert|find_or_*)",
     raw_table},
    {HASH "map::HashMap::@(" GROWS "|insert|?(rustc_)entry|find_or_*)", map_table},
    {"hashbrown::rustc_entry::rustc_entry", map_table},
    {HASH "set::HashSet::@(" GROWS "|insert)", set_table},
    {BTREE "node::*::@(new_leaf|new_internal|new|push_internal_level|split|insert*)", map_node},
    {BTREE "map::entry::@(VacantEntry::insert?(_entry)|Entry::or_insert)", map_node},
    {BTREE "map::BTreeMap::insert", map_node},
    {BTREE "set::BTreeSet::insert", set_node},
    {"alloc::collections::linked_list::LinkedList::push_@(back|front)?(_mut)", list_node},

    /* These are precompiled, so their names are enough where the debug info was stripped. */
    {"alloc::string::String::@(" GROWS "|push|push_str|insert*|from_utf8_lossy|into_boxed_str)",
     bytes},
    {"alloc::string::String as *::@(clone|write_str|write_char)", bytes},
    {"alloc::fmt::format::format_inner", bytes},
    {"@(alloc::|)str::to_@(lowercase|uppercase)", bytes},
    {"std::io::default_read_to_end", bytes},
    {"std::fs::read?(_to_string)::inner", bytes},
};

static const struct known_function *find_function(const char *name)
{
    AUTO_FREE char *path = rust_plain_path(name);
    for (size_t i = 0; i < COUNT_OF(known_functions); i++)
        if (rust_path_matches(path, known_functions[i].pattern))
            return &known_functions[i];
    return NULL;
}

/* Only the outermost of Rc's functions can tell an Rc<str> from an Rc<[u8]>. */
static bool may_know_better(const struct known_function *outer, const struct type *type)
{
    return (outer->allocates == counted || outer->allocates == counted_slice) &&
           rust_path_matches(type->name, "* of \\[u8]");
}

static bool is_precompiled(Dwarf_Die *function)
{
    Dwarf_Die unit;
    return dwarf_diecu(function, &unit, NULL, NULL) &&
           rust_path_matches(dwarf_own_name(&unit) ?: "", "?(*/)library/@(std|alloc|core)/src/*");
}

/* Whether the word of a function that may be merged is worth having. Where the debug info has only
 * names, no owner could correct it. Nor could one if a program with no debug info calls the
 * precompiled library's instances, which some distributions describe in full. */
static bool can_be_checked(struct type_reader *reader, const struct debug_frames *frames,
                           const struct type *type)
{
    return type == bytes(reader, NULL) ||
           (type->kind != TYPE_OPAQUE && !is_precompiled(frames->scopes.items));
}

bool rust_call_evidence(struct type_reader *reader, const struct debug_frames *frames,
                        struct call_evidence *evidence)
{
    size_t count = frames->locations.count;
    if (frames->scopes.count && dwarf_language(frames->scopes.items) != LANGUAGE_RUST)
        return false;

    /* A #[global_allocator] of the program's own may be inlined beneath the plumbing. */
    size_t first = 0;
    for (size_t i = 0; i < count; i++)
        if (strstr(function_at(reader, frames, i).name, "GlobalAlloc>::"))
            first = i;

    struct type *type = NULL;
    size_t at = first;
    for (; at < count; at++) {
        struct function function = function_at(reader, frames, at);
        const struct known_function *known = find_function(function.name);
        if (!known || (type && !may_know_better(known, type)))
            break;
        if (known->allocates)
            type = known->allocates(reader, &function) ?: type;
    }
    if (!at)
        return false;
    bool may_be_merged = strchr(function_at(reader, frames, count - 1).generic, '<');
    if (type && may_be_merged && !can_be_checked(reader, frames, type))
        type = NULL;
    *evidence = (struct call_evidence){CALL_OF_LIBRARY, {type}};
    if (!type)
        evidence->flags |= at == count ? CALL_PASSES_ON : 0;
    else
        evidence->flags |=
            CALL_CERTAIN | (may_be_merged ? CALL_MAY_BE_MERGED : CALL_MAY_BE_RETYPED);
    return true;
}
