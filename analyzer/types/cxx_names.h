/* Recognizes the classes and functions of libstdc++ and libc++, and finds their template arguments:
 * in DWARF where it has them, and else in the name. */
#pragma once

#include "types/type_reader.h"

/* A type or a function that has not been read. */
struct cxx_entity {
    const char *name; /* in full; null if there is no such entity */
    Dwarf_Die die;    /* its `addr` is null if only the name is known */
};

/* A name without template arguments, parameters or inline namespaces, as "std::vector::resize". It
 * is what the tables go by. It is empty for a pointer's name, and if it is too long for any row. */
struct cxx_stem {
    char text[96];
};

struct cxx_stem cxx_type_stem(const char *name);
struct cxx_stem cxx_function_stem(const char *name);

/* Whether the stem is one of the words of `stems`. A word that ends in * stands for any ending. */
bool cxx_stem_is(const struct cxx_stem *stem, const char *stems);
bool cxx_type_is(const char *name, const char *stems);

/* The type of a member, a base class or a template parameter, without typedefs and qualifiers. */
struct cxx_entity cxx_type_of(struct type_reader *reader, Dwarf_Die *die);

/* Goes from one entity to another, with a character for each step:
 *   0 to 9  that template argument; those before it must be types
 *   c       a member function's class
 *   r       what a function's result points to
 *   *       what a pointer points to */
struct cxx_entity cxx_follow(struct type_reader *reader, struct cxx_entity from, const char *steps);
struct cxx_entity cxx_argument(struct type_reader *reader, struct cxx_entity entity,
                               unsigned index);

/* Null if there is no such entity, or it is void. */
struct type *cxx_read(struct type_reader *reader, struct cxx_entity entity);

/* "closure in Uploads::handle", or null if the entity is not a closure. The reader keeps it. */
const char *cxx_closure_name(struct type_reader *reader, struct cxx_entity entity);
