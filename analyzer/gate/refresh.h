/* Brings the budgets of a policy file up to date, and leaves the rest of its text as it is.
 *
 * A limit is refreshed only if it is still what its "measured" figure and the file's headroom give.
 * Any other was set by hand. A rule that was deleted stays so, but a new case gets its entry. */
#pragma once

#include <stdio.h>

#include "base/json.h"
#include "gate/headroom.h"

struct refresh_counts {
    size_t generated, changed; /* the limits that heapsake had written, and those that are new */
    size_t kept;               /* those that it had written, and that were then set by hand */
    size_t new_cases;
};

/* The headroom that a valid policy's text was written with. `fallback` is the percentage if it has
 * none. */
struct headroom policy_headroom(const char *text, uint64_t fallback);

/* `fresh` is the starter policy of the new run, whose headroom then applies to every limit. */
struct refresh_counts policy_refresh(const char *text, json_object *fresh, FILE *out);
