/* Rust's containers, and the wrappers that add nothing to a member's path. The compiler orders
 * members as it likes, and the library renames them, so every offset comes from DWARF.
 *
 * Most containers are built on RawVec, RawTable or a pointer to a part. Those are given their real
 * types here, and the containers around them need only be marked. */
#include <dwarf.h>

#include "base/text.h"
#include "types/library.h"
#include "types/rust_names.h"
#include "types/rust_parts.h"

/* Each of the functions that adapt a type returns false if it is not as they expect. */

/* Drops what cannot hold a pointer, and the names of the rest. A wrapper in a wrapper is skipped,
 * which keeps it out of the trace. */
static bool unwrap(struct type_reader *reader, Dwarf_Die *die, struct type *type)
{
    (void)reader, (void)die;
    size_t kept = 0;
    ARRAY_EACH (member, &type->members) {
        const struct type *inner = member->type;
        if (!inner->size || (inner->kind == TYPE_SCALAR && inner->size < type->size) ||
            (member->name && strcmp(member->name, "None") == 0))
            continue;
        const struct member *only = inner->members.count == 1 ? inner->members.items : NULL;
        bool is_wrapper = only && !only->name && inner->kind == TYPE_STRUCT && !inner->flags;
        type->members.items[kept++] =
            (struct member){.offset = member->offset + (is_wrapper ? only->offset : 0),
                            .type = is_wrapper ? only->type : member->type};
    }
    type->members.count = kept;
    /* These unions are an enum whose tag is kept elsewhere. */
    if (type->kind == TYPE_UNION)
        type->kind = kept > 1 ? TYPE_VARIANTS : TYPE_STRUCT;
    return true;
}

/* Leaves one member: the pointer with this name, which may be inside the member `inner`. */
static bool keep_pointer(struct type *type, const char *inner, const char *name,
                         struct type *pointer)
{
    const struct member *outer = rust_member(type, inner);
    const struct member *found = rust_member(outer ? outer->type : type, name);
    if (!found || found->type->size != pointer->size)
        return false;
    type->members.items[0] =
        (struct member){.offset = (outer ? outer->offset : 0) + found->offset, .type = pointer};
    type->members.count = 1;
    return true;
}

static bool adapt_buffer(struct type_reader *reader, Dwarf_Die *die, struct type *type)
{
    struct type *buffer = type_make_array(reader, rust_argument_type(reader, die, 0), 0);
    return keep_pointer(type, "inner", "ptr", type_make_pointer(reader, buffer, 0));
}

/* It points at the control bytes, which follow the entries. */
static bool adapt_table(struct type_reader *reader, Dwarf_Die *die, struct type *type)
{
    return keep_pointer(type, "table", "ctrl",
                        type_make_pointer(reader, rust_hash_table(reader, die), TYPE_INTERIOR));
}

/* One that is still being read has not been renamed yet. */
static bool is_counted_block(const struct type *type)
{
    return type->flags & TYPE_PART ||
           rust_path_matches(type->name, "alloc::@(rc::RcInner|rc::RcBox|sync::ArcInner)<*");
}

/* A pointer with a length or a vtable. DWARF says that it leads to one element, or to an empty
 * `dyn Trait`. Only the owner of a slice leads to the whole of a block. */
static bool adapt_wide_pointer(struct type_reader *reader, struct type *type, bool owns_slice)
{
    struct member *data = rust_member(type, "data_ptr"), *object = rust_member(type, "pointer");
    struct member *pointer = data ?: object;
    if (!pointer || pointer->type->kind != TYPE_POINTER)
        return false;
    struct type *target = data ? type_target(reader, data->type) : NULL;
    if (target && owns_slice)
        target = type_make_array(reader, target->size ? target : rust_type_named(reader, "u8"), 0);
    else if (target && !is_counted_block(target))
        target = NULL;
    type->members.items[0] =
        (struct member){.offset = pointer->offset, .type = type_make_pointer(reader, target, 0)};
    type->members.count = 1;
    return true;
}

static bool adapt_box(struct type_reader *reader, Dwarf_Die *die, struct type *type)
{
    (void)die;
    AUTO_FREE char *held = rust_argument(type->name, 0);
    bool is_slice = held && rust_is_slice(held);
    if (type->kind != TYPE_POINTER && !adapt_wide_pointer(reader, type, is_slice))
        return false;
    type->flags |= is_slice ? 0 : TYPE_SINGLE;
    return true;
}

static bool adapt_reference(struct type_reader *reader, Dwarf_Die *die, struct type *type)
{
    (void)die;
    if (type->kind != TYPE_POINTER)
        return adapt_wide_pointer(reader, type, false);
    if (type->target && rust_path_matches(type->target->name, "@(core::ffi|libc)::c_void"))
        type->target = NULL;
    return true;
}

/* The function that a closure or an async block is written in; the caller's to free. A type's name
 * has only the number of an impl, as in "{impl#1}::new", but the code's symbol has its type. If the
 * code is in another unit, the impl is left out. */
static char *enclosing_function(struct type_reader *reader, Dwarf_Die *die, const char *type_name)
{
    struct dwarf_names *names = type_reader_names(reader);
    const char *name = type_name;
    Dwarf_Die scope;
    if (dwarf_names_parent(names, die, &scope))
        DWARF_CHILDREN_EACH (sibling, &scope)
            if (dwarf_tag(&sibling) == DW_TAG_subprogram &&
                starts_with(dwarf_own_name(&sibling), "{"))
                name = dwarf_names_function(names, &sibling) ?: name;
    char *function = must_exist(strdup(name)), *at;
    while ((at = strstr(function, "::{")) && starts_with(at, "::{impl#") && strchr(at, '}')) {
        const char *rest = strchr(at, '}') + 1;
        memmove(at, rest, strlen(rest) + 1);
    }
    if (at)
        *at = '\0';
    return function;
}

/* A future is an enum, with a numbered variant for each place where it waits. */
static bool adapt_closure(struct type_reader *reader, Dwarf_Die *die, struct type *type)
{
    bool is_future = type->kind == TYPE_VARIANTS;
    AUTO_FREE char *function = enclosing_function(reader, die, type->name);
    AUTO_FREE char *name = format_string("%s from %s", is_future ? "future" : "closure", function);
    type->name = type_reader_keep(reader, name);
    ARRAY_EACH (member, &type->members) {
        if (is_future)
            member->name = NULL;
        else if (starts_with(member->name, "_ref__"))
            member->name = type_reader_keep(reader, member->name + strlen("_ref__"));
    }
    return true;
}

enum {
    WRAPPER = 0,
    CONTAINER = TYPE_CONTAINER,
    SMART_POINTER = TYPE_CONTAINER | TYPE_SINGLE,
};

static const struct known_type {
    const char *pattern; /* of the name without its arguments; modules differ between versions */
    unsigned flags;
    bool (*adapt)(struct type_reader *reader, Dwarf_Die *die, struct type *type);
} known_types[] = {
    {"alloc::raw_vec::RawVec", CONTAINER, adapt_buffer},
    {"alloc::vec::Vec", CONTAINER, unwrap},
    {"alloc::collections::vec_deque::VecDeque", CONTAINER, unwrap},
    {"alloc::collections::binary_heap::BinaryHeap", CONTAINER, unwrap},
    {"alloc::string::String", CONTAINER, unwrap},
    {"@(alloc|std)::ffi::c_str::CString", CONTAINER, unwrap},
    {"std::ffi::os_str::OsString", CONTAINER, unwrap},
    {"std::path::PathBuf", CONTAINER, unwrap},
    {"hashbrown::raw::?(inner::)RawTable", CONTAINER, adapt_table},
    {"@(hashbrown|std::collections::hash)::map::HashMap", CONTAINER, unwrap},
    {"@(hashbrown|std::collections::hash)::set::HashSet", CONTAINER, unwrap},
    {"alloc::collections::btree::map::BTreeMap", CONTAINER, unwrap},
    {"alloc::collections::btree::set::BTreeSet", CONTAINER, unwrap},
    {"alloc::collections::linked_list::LinkedList", CONTAINER, unwrap},
    {"std::sync::mp[sm]c::@(Sender|SyncSender|Receiver)", CONTAINER, unwrap},
    {"alloc::boxed::Box", CONTAINER, adapt_box},
    {"alloc::rc::Rc", SMART_POINTER, unwrap},
    {"alloc::sync::Arc", SMART_POINTER, unwrap},
    {"alloc::@(rc|sync)::Weak", SMART_POINTER | TYPE_WEAK, unwrap},

    {"[&*]*", WRAPPER, adapt_reference},
    {"core::option::Option?(::Some)", WRAPPER, unwrap},
    {"core::cell::*@(Cell|::State|::State::Init)", WRAPPER, unwrap},
    {"std::sync::*::@(Mutex|RwLock|ReentrantLock)", WRAPPER, unwrap},
    {"std::sync::once_lock::OnceLock", WRAPPER, unwrap},
    {"std::sync::lazy_lock::@(LazyLock|Data)", WRAPPER, unwrap},
    {"std::sys::thread_local::*::@(Storage|State|State::Alive)", WRAPPER, unwrap},
    {"std::sync::mpmc::list::Slot", WRAPPER, unwrap},
    {"core::mem::*::@(MaybeUninit|ManuallyDrop|MaybeDangling)", WRAPPER, unwrap},
    {"core::ptr::*::@(NonNull|Unique)", WRAPPER, unwrap},
    {"core::sync::atomic::@(Atomic?(Ptr)|*Align+([0-9]))", WRAPPER, unwrap},
    {"core::pin::Pin", WRAPPER, unwrap},

    {"*::{@(closure|async_fn|async_block|async_closure)_env#+([0-9])}", 0, adapt_closure},
};

bool rust_adapt_type(struct type_reader *reader, Dwarf_Die *die, struct type *type)
{
    if (type->kind == TYPE_OPAQUE)
        return false;
    AUTO_FREE char *path = rust_plain_path(type->name);
    for (const struct known_type *row = known_types; row < known_types + COUNT_OF(known_types);
         row++) {
        if (!rust_path_matches(path, row->pattern))
            continue;
        if (!row->adapt(reader, die, type))
            return false;
        type->flags |= row->flags;
        return true;
    }
    return rust_adapt_part(reader, die, type, path);
}
