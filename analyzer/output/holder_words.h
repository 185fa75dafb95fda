/* The wording of members, of what holds the most, and of what is typed, on the terms of words.h. */
#pragma once

#include "output/words.h"

#define UNKNOWN_TYPE "(unknown)"

/* "SearchHandler::cache_", "Session+16" or "table.slots[·]", with the owner's full name. Null for a
 * root as a whole. */
char *spell_member(const struct member_name *member);

/* The same with a short name, or else the root. */
char *describe_member(const struct run *run, const struct member_name *member);

/* The parts of a line of `holders`. Each is null where it has nothing to say. */
char *describe_entry_root(const struct run *run, const struct dominator *entry);
char *describe_entry_member(const struct run *run, const struct dominator *entry); /* ".cache_" */
char *describe_entry_blocks(const struct dominator *entry); /* "25 × Session", without a site */

/* "25 × Session", or "25 blocks that start with Header"; for one block, the name alone. */
char *describe_several(uint64_t count, const char *name);

char *describe_type(const char *name); /* its short name, or UNKNOWN_TYPE for null */

/* "97% of the bytes and 99% of the blocks have a known type" */
char *describe_typed_share(const struct checkpoint *checkpoint);

/* If most of the heap has no type, where that is and what to do about it. Else null. */
char *describe_untyped(const struct run *run, const struct checkpoint *checkpoint);
