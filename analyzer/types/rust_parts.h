/* The blocks that Rust's containers make: nodes, tables, and the blocks of Rc and Arc. Both the
 * containers' pointers (rust_types.c) and the allocating functions (rust_calls.c) lead to them. */
#pragma once

#include "types/type_reader.h"

/* If a struct that has just been read is such a block, rewrites it and returns true. `path` is its
 * rust_plain_path. */
bool rust_adapt_part(struct type_reader *reader, Dwarf_Die *die, struct type *type,
                     const char *path);

/* The table of a HashMap or a HashSet, or null. `die` is hashbrown's RawTable<T> or a method of it.
 */
struct type *rust_hash_table(struct type_reader *reader, Dwarf_Die *die);

/* The type that DWARF spells like this. Precompiled code has only the names of its types, so it may
 * be opaque. */
struct type *rust_type_named(struct type_reader *reader, const char *name);

/* The type of a struct's or a function's Nth generic argument, or null. For str and [T], DWARF
 * gives the element. */
struct type *rust_argument_type(struct type_reader *reader, Dwarf_Die *die, unsigned index);

/* Whether the type with this name is an array of unknown length, as [T], str and Path are. */
bool rust_is_slice(const char *name);

/* A struct's member, or null. */
struct member *rust_member(const struct type *type, const char *name);
