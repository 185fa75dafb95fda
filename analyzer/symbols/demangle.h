/* Turns a linker's name into the one in the source: C++ and Rust demangled, with no symbol version
 * and no suffix of a clone or a static variable (".isra.0", ".1"), which changes between builds. */
#pragma once

#include <stdbool.h>

#include "base/array.h"
#include "base/map.h"

/* The result is the caller's to free. */
char *demangle(const char *symbol);

/* Whether that failed for a C++ symbol. New compilers mangle more than libiberty knows. */
bool is_still_mangled(const char *name);

/* Demangles each name once, and recognizes a name by its pointer. A zeroed one is empty. */
struct demangler {
    word_list names;
    struct map by_pointer;
};

const char *demangler_name(struct demangler *demangler, const char *symbol);
void demangler_free(struct demangler *demangler);
