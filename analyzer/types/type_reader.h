/* Reads the types of one module from its DWARF, each when it is first asked for. Typedefs and
 * qualifiers are resolved. The reader owns the types and their names. */
#pragma once

#include "symbols/dwarf_names.h"
#include "types/type.h"

struct type_reader;

/* `debug_info` may be null. Then types can only be made, or named by type_read_named. */
struct debug_info;
struct type_reader *type_reader_new(struct debug_info *debug_info);
void type_reader_free(struct type_reader *reader);

/* For following references and naming entries. Null if there is no DWARF. */
struct dwarf_names *type_reader_names(const struct type_reader *reader);

/* The type that an entry describes, or null for void. A struct that its unit only declares is
 * looked for in the others. A struct that is still being read, since it leads back to itself, has
 * its key, name and size already, but not its members. */
struct type *type_read(struct type_reader *reader, Dwarf_Die *type);

/* The type of a variable, a member or a template parameter, or a function's return type. It looks
 * through abstract origins and specifications. */
struct type *type_read_of(struct type_reader *reader, Dwarf_Die *die);

/* The struct or class with this full name, as the demangler spells it. If DWARF has no such
 * definition, or several that differ, it is an opaque type. */
struct type *type_read_named(struct type_reader *reader, const char *name);

/* Finds the entry of a class's or a function's Nth template type parameter, from 0, for
 * type_read_of. It looks through abstract origins and specifications, and into parameter packs. */
bool type_find_argument(struct type_reader *reader, Dwarf_Die *die, unsigned index,
                        Dwarf_Die *parameter);

/* The entry that a struct was read from. For any other type its `addr` may be null. */
Dwarf_Die type_definition(struct type_reader *reader, const struct type *type);

/* What a pointer leads to, or an array's element. A pointer's target is read only by this. */
struct type *type_target(struct type_reader *reader, struct type *type);

/* These make types that DWARF does not describe. Equal arguments give the same type. */
struct type *type_make_scalar(struct type_reader *reader, const char *name, uint64_t size);
struct type *type_make_pointer(struct type_reader *reader, struct type *target, unsigned flags);
struct type *type_make_named_pointer(struct type_reader *reader, const char *name,
                                     struct type *target, unsigned flags);
struct type *type_make_opaque(struct type_reader *reader, const char *name);
/* A count of 0 is an unknown length. */
struct type *type_make_array(struct type_reader *reader, struct type *element, uint64_t count);
/* A struct with a copy of the name and the members. */
struct type *type_make_struct(struct type_reader *reader, const char *name, uint64_t size,
                              unsigned flags, const struct member *members, size_t count);

/* A copy of a text that lasts as long as the reader, for a type's or a member's name. */
const char *type_reader_keep(struct type_reader *reader, const char *text);
