/* Tells a container that keeps growing from one that fills and then stays level, swings, or is
 * loaded in a few steps. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct trend {
    size_t first, last; /* the samples between which it rose; both 0 if it is no growth */
    uint64_t from_bytes, to_bytes;
};

/* The samples are evenly spread over the run. `work` has the allocations up to each. */
struct trend trend_find(const uint64_t *bytes, const uint64_t *work, size_t count);
