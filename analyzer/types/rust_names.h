/* Takes apart the names of Rust's functions and types, for the tables that know them. */
#pragma once

#include <stdbool.h>

/* A name without its generic arguments, which is the same under both manglings: RawVec<T,A>::grow
 * and <RawVec<u8>>::grow give "RawVec::grow", and <Vec<T> as Clone>::clone gives
 * "Vec as Clone::clone". It is the caller's to free. */
char *rust_plain_path(const char *name);

/* Whether such a path matches a shell pattern, in which @(a|b) is a choice. */
bool rust_path_matches(const char *path, const char *pattern);

/* The Nth argument, from 0, in a name's first <>. Null if there is none, else the caller's to free.
 */
char *rust_argument(const char *name, unsigned index);
