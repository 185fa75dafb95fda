/* Matches a type as a user writes it against the name of a block's type.
 *
 * The user may leave out scopes (`Session` for `app::Session`), template arguments from the last
 * backwards (`std::vector<Hit>`, `Vec`), spaces, and keywords such as `struct` and `const`. Short
 * names match too, with the ellipses that fit_names puts in them. */
#pragma once

#include <stdbool.h>

#include "base/names.h"
#include "base/spelling.h"

/* Whether `name` is that very type. */
bool type_pattern_names(const char *pattern, const char *name);

/* Whether a block is of that type, starts with it, or is an array, a node or a control block of it.
 * A map's node is of both its key and its value, and a Mutex<T> or the like is of T. */
bool type_pattern_takes(const char *pattern, const char *name);

/* Finds what a mistyped pattern was meant to be. */
struct type_speller {
    struct spelling spelling;
    struct names offered;
    struct map seen;
};

/* Offers the ways to ask for a block whose type has this interned name. */
void type_speller_offer(struct type_speller *speller, const char *name);
void type_speller_free(struct type_speller *speller);
