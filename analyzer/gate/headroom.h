/* Turns a measured figure into the limit that a policy file gets for it. */
#pragma once

#include "model/figures.h"

struct headroom {
    uint64_t percent;
    uint64_t added_bytes; /* the least that added_peak_bytes gets; or 0, for the usual least */
};

/* Adds a percentage, and rounds up to two significant digits, as in "130KiB". A null figure stands
 * for any number of bytes. Policies are refreshed by comparing their limits with this, so a change
 * to it makes every stored limit look as if it had been set by hand. */
json_object *limit_with_headroom(const struct figure *figure, uint64_t value,
                                 struct headroom headroom);
