/* Shortens the names of C++ and Rust functions and types for a reader. Any other text comes back as
 * it is. Each result is the caller's to free. */
#pragma once

#include <stddef.h>

/* Without its return type, default template arguments, inline namespaces and ABI tags:
 * "Cache<int>::put(std::string const&)", "<Doc as Clone>::clone". */
char *short_function_name(const char *name);

/* The same, and without template arguments or parameters: "Cache::put". */
char *bare_function_name(const char *name);

/* "std::map<std::string, int>", "Vec<String>". The type may be part of a phrase, such as
 * "array of T". */
char *short_type_name(const char *name);

/* Makes text narrower by shortening the names in it, until it fits. The text may be one short name,
 * or a whole line such as "f<int>(char) at a.cpp:12". Template arguments go first, from the
 * innermost; then parameters; then outer scopes. A function's or a type's own name and all other
 * text stay whole, so the result may still be wider than `columns`. */
char *fit_names(const char *text, size_t columns);
