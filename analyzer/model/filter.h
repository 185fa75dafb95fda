/* Which blocks a user wants to see. docs/filters.md defines the terms. A zeroed filter has none. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"
#include "base/error.h"

enum filter_key {
    FILTER_ALLOCATED,
    FILTER_FREED,
    FILTER_LIVE,
    FILTER_SIZE,
    FILTER_LIFETIME,
    FILTER_PHASE,
    FILTER_OWNER,
    FILTER_THREAD,
    FILTER_PROCESS,
    FILTER_UNDER,
    FILTER_NOT_UNDER,
    FILTER_HIDE,
    FILTER_KEYS
};

/* As options and in URLs. */
extern const char *const filter_key_names[FILTER_KEYS];

/* Both ends belong to it. Times are nanoseconds, since the run began unless they are lifetimes. */
struct range {
    uint64_t low, high;
};

enum landmark {
    LANDMARK_NONE,
    LANDMARK_PEAK,
    LANDMARK_END
};

struct term {
    enum filter_key key;
    const char *text; /* the caller's */
    struct range range;
    enum landmark landmark; /* for FILTER_LIVE, in place of a range */
};

typedef ARRAY(struct term) filter;

/* The message says what the key takes, and follows its name. */
int filter_add(filter *terms, enum filter_key key, const char *text, struct error *error);

/* The first term with this key, or null. */
const struct term *filter_find(const filter *terms, enum filter_key key);
const char *filter_text(const filter *terms, enum filter_key key);

int parse_time_range(const char *text, struct range *range, struct error *error);
